// Stands in for Live2D's Core, and reads no moc. Its one model is a square, which ParamAngleX
// slides sideways and PartHead fades. `deformedWith` keeps the values of the last deformation.
(() => {
  const VISIBLE = 1;
  const CHANGED = 0x7e;
  const SQUARE = [-0.2, -0.2, 0.2, -0.2, 0.2, 0.2, -0.2, 0.2];
  const floats = (...numbers) => Float32Array.from(numbers);
  const integers = (...numbers) => Int32Array.from(numbers);

  class Model {
    static fromMoc = () => new Model();
    canvasinfo = {
      CanvasWidth: 200,
      CanvasHeight: 200,
      CanvasOriginX: 100,
      CanvasOriginY: 100,
      PixelsPerUnit: 100,
    };
    parameters = {
      count: 2,
      ids: ['PARAM_EYE_L_OPEN', 'ParamAngleX'],
      minimumValues: floats(0, -30),
      maximumValues: floats(1, 30),
      defaultValues: floats(1, 0),
      values: floats(1, 0),
      types: integers(0, 0),
      repeats: integers(0, 0),
    };
    parts = { count: 1, ids: ['PartHead'], opacities: floats(1), parentIndices: integers(-1) };
    drawables = {
      count: 1,
      ids: ['Square'],
      constantFlags: Uint8Array.of(0),
      dynamicFlags: Uint8Array.of(VISIBLE | CHANGED),
      textureIndices: integers(0),
      drawOrders: integers(0),
      renderOrders: integers(0),
      opacities: floats(1),
      maskCounts: integers(0),
      masks: [integers()],
      vertexCounts: integers(4),
      vertexPositions: [floats(...SQUARE)],
      vertexUvs: [floats(0, 0, 1, 0, 1, 1, 0, 1)],
      indexCounts: integers(6),
      indices: [Uint16Array.of(0, 1, 2, 0, 2, 3)],
      multiplyColors: floats(1, 1, 1, 1),
      screenColors: floats(0, 0, 0, 1),
      parentPartIndices: integers(0),
      resetDynamicFlags() {},
    };

    update() {
      const slide = this.parameters.values[1] / 60;
      this.drawables.vertexPositions[0].set(SQUARE.map((at, i) => (i % 2 ? at : at + slide)));
      this.drawables.opacities[0] = this.parts.opacities[0];
      window.deformedWith = [...this.parameters.values, ...this.parts.opacities];
    }

    release() {}
  }

  class Moc {
    static fromArrayBuffer = () => new Moc();
    hasMocConsistency = () => 1;
    _release() {}
  }

  window.Live2DCubismCore = {
    Model,
    Moc,
    Version: {
      csmGetVersion: () => 0x05000000,
      csmGetLatestMocVersion: () => 5,
      csmGetMocVersion: () => 3,
    },
    Logging: { csmSetLogFunction() {}, csmGetLogFunction() {} },
    Memory: { initializeAmountOfMemory() {} },
    // Each tests one flag. The square has only those that say it is visible and has changed.
    Utils: new Proxy({}, { get: () => (flags) => flags !== 0 }),
  };
})();
