<scene version="3.0.0">
  <integrator type="path"><integer name="max_depth" value="12"/></integrator>
  <sensor type="perspective"><float name="fov" value="40"/><float name="shutter_open" value="0"/><float name="shutter_close" value="1"/>
    <animation name="to_world">
      <transform time="0"><lookat origin="0, 4, 3" target="0, 0.3, 0" up="0, 1, 0"/></transform>
      <transform time="1"><lookat origin="0.4, 4, 3" target="0.4, 0.3, 0" up="0, 1, 0"/></transform>
    </animation>
    <film type="hdrfilm"><integer name="width" value="64"/><integer name="height" value="48"/><rfilter type="box"/></film>
  </sensor>
  <shape type="rectangle"><transform name="to_world"><scale value="6"/><rotate x="1" angle="-90"/></transform><bsdf type="diffuse"><rgb name="reflectance" value="0.4"/></bsdf></shape>
  <shape type="rectangle"><transform name="to_world"><scale value="6"/><rotate x="1" angle="-90"/><translate y="1.5"/></transform><bsdf type="dielectric"><float name="int_ior" value="1.33"/><float name="ext_ior" value="1"/></bsdf></shape>
  <shape type="shapegroup" id="block"><shape type="cube"><transform name="to_world"><scale x="0.5" y="0.1" z="0.4"/></transform><bsdf type="diffuse"><rgb name="reflectance" value="0.8, 0.4, 0.1"/></bsdf></shape></shape>
  <shape type="shapegroup" id="lens"><shape type="sphere"><float name="radius" value="0.4"/><bsdf type="dielectric"/></shape></shape>
  <shape type="instance"><ref id="block"/>
    <animation name="to_world">
      <transform time="0"><translate value="-0.8, 0.2, 0.9"/></transform>
      <transform time="1"><rotate y="1" angle="60"/><translate value="0.8, 1.2, 0.9"/></transform>
    </animation>
  </shape>
  <shape type="instance"><ref id="lens"/>
    <animation name="to_world">
      <transform time="0"><translate value="0.3, 2, -0.3"/></transform>
      <transform time="1"><translate value="-0.7, 2, -0.3"/></transform>
    </animation>
  </shape>
  <shape type="rectangle"><transform name="to_world"><scale value="1.2"/><rotate x="1" angle="90"/><translate value="-2, 6, 1"/></transform><emitter type="area"><rgb name="radiance" value="25"/></emitter></shape>
</scene>
