// Python packs each column of numbers, to keep the page small.

const ARRAY_TYPES = {
  uint8: Uint8Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** The page's data, with a typed array in place of each packed column. */
async function unpack(value) {
  if (value === null || typeof value !== "object") return value;
  if (value.deflated !== undefined) {
    const bytes = Uint8Array.from(atob(value.deflated), (letter) => letter.charCodeAt(0));
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
    return new ARRAY_TYPES[value.dtype](await new Response(stream).arrayBuffer());
  }
  for (const key of Object.keys(value)) value[key] = await unpack(value[key]);
  return value;
}
