<scene version="3.0.0">
  <integrator type="volpath"><integer name="max_depth" value="64"/></integrator>
  <medium type="homogeneous" id="water"><rgb name="sigma_t" value="0.003, 0.0006, 0.0004"/><rgb name="albedo" value="0, 0, 0"/><phase type="hg"><float name="g" value="0.0"/></phase></medium>
  <sensor type="perspective">
    <float name="fov" value="50"/>
    <float name="near_clip" value="0.01"/><float name="far_clip" value="1e+07"/>
    <transform name="to_world"><lookat origin="1050, 250, -60" target="900, -10, -400" up="0, 1, 0"/></transform>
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
  <shape type="ply"><string name="filename" value="lamp4_5.ply"/><boolean name="face_normals" value="true"/><emitter type="area"><rgb name="radiance" value="500, 450, 350"/></emitter><ref name="interior" id="water"/><ref name="exterior" id="water"/></shape>
  <bsdf type="twosided" id="wall"><bsdf type="diffuse"><rgb name="reflectance" value="0.7, 0.7, 0.7"/></bsdf></bsdf>
  <shape type="ply"><string name="filename" value="wall6.ply"/><boolean name="face_normals" value="true"/><ref id="wall"/></shape>
  <emitter type="constant"><rgb name="radiance" value="0.02, 0.02, 0.02"/></emitter>
</scene>
