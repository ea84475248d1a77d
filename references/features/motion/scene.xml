<scene version="3.0.0">
  <integrator type="path"><integer name="max_depth" value="-1"/></integrator>
  <sensor type="perspective"><float name="fov" value="45"/><float name="shutter_open" value="0"/><float name="shutter_close" value="1"/>
    <animation name="to_world">
      <transform time="0"><lookat origin="0, 2.6, 4.6" target="0, 0.3, 0" up="0, 1, 0"/></transform>
      <transform time="1"><lookat origin="0.3, 3, 4.6" target="0.3, 0.7, 0" up="0, 1, 0"/></transform>
    </animation>
    <film type="hdrfilm"><integer name="width" value="64"/><integer name="height" value="48"/><rfilter type="box"/></film>
  </sensor>
  <shape type="rectangle"><transform name="to_world"><scale value="2.5"/><rotate x="1" angle="-90"/></transform><bsdf type="diffuse"><rgb name="reflectance" value="0.5"/></bsdf></shape>
  <shape type="shapegroup" id="ball"><shape type="sphere"><float name="radius" value="0.4"/><bsdf type="diffuse"><rgb name="reflectance" value="0.8, 0.1, 0.1"/></bsdf></shape></shape>
  <shape type="shapegroup" id="bar"><shape type="cube"><transform name="to_world"><scale x="0.8" y="0.15" z="0.15"/></transform><bsdf type="diffuse"><rgb name="reflectance" value="0.1, 0.2, 0.8"/></bsdf></shape></shape>
  <shape type="instance"><ref id="ball"/>
    <animation name="to_world">
      <transform time="0"><translate value="-1.4, 0.45, 1"/></transform>
      <transform time="0.5"><translate value="-0.6, 0.45, 1"/></transform>
      <transform time="1"><translate value="0, 1.1, 1"/></transform>
    </animation>
  </shape>
  <shape type="instance"><ref id="bar"/>
    <animation name="to_world">
      <transform time="0"><translate value="1, 0.9, 0"/></transform>
      <transform time="1"><rotate z="1" angle="80"/><translate value="1, 0.9, 0"/></transform>
    </animation>
  </shape>
  <emitter type="constant"><rgb name="radiance" value="0.15"/></emitter>
  <emitter type="spot"><rgb name="intensity" value="60, 50, 35"/><float name="cutoff_angle" value="20"/><float name="beam_width" value="14"/>
    <animation name="to_world">
      <transform time="0"><lookat origin="-2, 4, 2" target="-1.2, 0, 0.5" up="0, 1, 0"/></transform>
      <transform time="1"><lookat origin="0, 4, 2" target="1.2, 0, -0.5" up="0, 1, 0"/></transform>
    </animation>
  </emitter>
</scene>
