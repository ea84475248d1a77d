<scene version="3.0.0">
  <integrator type="volpath"><integer name="max_depth" value="64"/></integrator>
  <medium type="homogeneous" id="water"><rgb name="sigma_t" value="0.35, 0.07, 0.04"/><rgb name="albedo" value="0, 0, 0"/><phase type="hg"><float name="g" value="0.0"/></phase></medium>
  <sensor type="perspective">
    <float name="fov" value="50"/>
    <float name="near_clip" value="0.0001"/><float name="far_clip" value="100000"/>
    <transform name="to_world"><lookat origin="-2.6, 2.2, 2.4" target="0, -0.6, 0" up="0, 1, 0"/></transform>
    <sampler type="independent"><integer name="sample_count" value="256"/></sampler>
    <film type="hdrfilm"><integer name="width" value="256"/><integer name="height" value="192"/><rfilter type="box"/></film>
  </sensor>
  <bsdf type="twosided" id="light_tile"><bsdf type="diffuse"><rgb name="reflectance" value="0.75, 0.78, 0.8"/></bsdf></bsdf>
  <bsdf type="twosided" id="dark_tile"><bsdf type="diffuse"><rgb name="reflectance" value="0.45, 0.6, 0.7"/></bsdf></bsdf>
  <bsdf type="twosided" id="deck"><bsdf type="diffuse"><rgb name="reflectance" value="0.6, 0.55, 0.48"/></bsdf></bsdf>
  <shape type="ply"><string name="filename" value="light_tile1.ply"/><boolean name="face_normals" value="true"/><ref id="light_tile"/></shape>
  <shape type="ply"><string name="filename" value="dark_tile2.ply"/><boolean name="face_normals" value="true"/><ref id="dark_tile"/></shape>
  <shape type="ply"><string name="filename" value="deck3.ply"/><boolean name="face_normals" value="true"/><ref id="deck"/></shape>
  <bsdf type="dielectric" id="surface"><float name="int_ior" value="1.33"/><float name="ext_ior" value="1.0"/></bsdf>
  <shape type="ply"><string name="filename" value="surface4.ply"/><ref id="surface"/><ref name="interior" id="water"/></shape>
  <shape type="disk"><transform name="to_world"><scale value="17.45374"/><lookat origin="-1881.442, 564.4325, 376.2883" target="0, 0, 0" up="0, 0, 1"/></transform><emitter type="area"><rgb name="radiance" value="20899.52, 16719.62, 12539.71"/></emitter></shape>
  <emitter type="constant"><rgb name="radiance" value="0.05, 0.07, 0.12"/></emitter>
</scene>
