<scene version="3.0.0">
  <integrator type="path"><integer name="max_depth" value="64"/></integrator>
  <sensor type="perspective">
    <float name="fov" value="40"/>
    <float name="near_clip" value="0.0001"/><float name="far_clip" value="100000"/>
    <transform name="to_world"><lookat origin="0, 1.2, 2.2" target="0, 0.1, 0" up="0, 1, 0"/></transform>
    <sampler type="independent"><integer name="sample_count" value="256"/></sampler>
    <film type="hdrfilm"><integer name="width" value="256"/><integer name="height" value="192"/><rfilter type="box"/></film>
  </sensor>
  <bsdf type="twosided" id="g"><bsdf type="diffuse"><rgb name="reflectance" value="0.5, 0.5, 0.5"/></bsdf></bsdf>
  <shape type="ply"><string name="filename" value="g1.ply"/><boolean name="face_normals" value="true"/><ref id="g"/></shape>
  <bsdf type="dielectric" id="glass"><float name="int_ior" value="1.5"/><float name="ext_ior" value="1.0"/></bsdf>
  <bsdf type="conductor" id="m"><rgb name="specular_reflectance" value="0.9, 0.9, 0.9"/></bsdf>
  <shape type="sphere"><point name="center" value="0.2, 0.26, 0"/><float name="radius" value="0.25"/><ref id="glass"/></shape>
  <shape type="ply"><string name="filename" value="m3.ply"/><boolean name="face_normals" value="true"/><ref id="m"/></shape>
  <shape type="disk"><transform name="to_world"><scale value="17.45374"/><lookat origin="1114.172, 1485.563, 742.7814" target="0, 0, 0" up="0, 0, 1"/></transform><emitter type="area"><rgb name="radiance" value="8359.81, 8359.81, 8359.81"/></emitter></shape>
  <shape type="ply"><string name="filename" value="lamp3_4.ply"/><boolean name="face_normals" value="true"/><emitter type="area"><rgb name="radiance" value="600, 300, 100"/></emitter></shape>
  <shape type="ply"><string name="filename" value="lamp4_5.ply"/><boolean name="face_normals" value="true"/><emitter type="area"><rgb name="radiance" value="100, 300, 700"/></emitter></shape>
  <emitter type="constant"><rgb name="radiance" value="0.03, 0.03, 0.03"/></emitter>
</scene>
