// Reads what src/views/page/page_data.cpp wrote.

/**
 * @typedef {object} Recording
 * @property {string} source
 * @property {string[]} command
 * @property {string} host
 * @property {string} kernel
 * @property {string} cpu
 * @property {number} duration
 * @property {string[]} findings
 *
 * @typedef {object} Packed
 * @property {"nothing" | "cost" | "shares"} compares In a comparison, series 0 is before and series 1 after.
 * @property {{whole: number, part: number}} [noiseLimits] In standard deviations.
 * @property {number} timeStep In nanoseconds; 0 without times.
 * @property {Recording[]} recordings
 * @property {{name: string, unit: "events" | "nanoseconds" | "bytes" | "cycles"}[]} series
 * @property {{name: string, tid: number}[]} threads
 * @property {string[]} strings
 * @property {string} functions
 * @property {string} sites
 * @property {string} nodes
 * @property {string} entries
 */

export const KINDS = ["user", "inlined", "kernel", "jit", "truncated"];
export const INLINED = 1;

/**
 * Rows of LEB128 numbers in base64, as one array per column.
 * @param {string} text
 * @param {number} width
 */
function unpack(text, width) {
  const bytes = atob(text);
  let count = 0;
  for (let at = 0; at < bytes.length; at++) {
    if (bytes.charCodeAt(at) < 128) count++;
  }
  const columns = Array.from({ length: width }, () => new Float64Array(count / width));
  for (let at = 0, row = 0; at < bytes.length; row++) {
    for (let column = 0; column < width; column++) {
      let value = 0;
      for (let scale = 1, byte = 128; byte >= 128; scale *= 128) {
        byte = bytes.charCodeAt(at++);
        value += (byte & 127) * scale;
      }
      columns[column][row] = value;
    }
  }
  return columns;
}

/** Stacks in depth-first order. Node 0 is the root, and the nodes below a node lie between it and its `end`. */
export class Tree {
  /**
   * @param {Profile} profile
   * @param {boolean} inlines Without them, an inlined frame's samples go to the function that holds it.
   */
  constructor(profile, inlines) {
    const { climbs, sites } = profile.nodes;
    this.size = 1;
    this.parent = new Int32Array(sites.length + 1);
    this.end = new Int32Array(sites.length + 1);
    this.site = new Int32Array(sites.length + 1);
    this.func = new Int32Array(sites.length + 1).fill(-1);
    /** For each of the profile's nodes, the one here that gets its samples. */
    this.home = new Int32Array(sites.length);

    const open = new Int32Array(sites.length + 1);
    for (let index = 0, depth = 0; index < sites.length; index++) {
      depth -= climbs[index];
      let node = open[depth];
      if (inlines || profile.sites.kind[sites[index]] !== INLINED) {
        this.parent[this.size] = node;
        node = this.size++;
        this.site[node] = sites[index];
        this.func[node] = profile.sites.func[sites[index]];
      }
      open[++depth] = this.home[index] = node;
    }
    for (let node = this.size - 1; node >= 0; node--) {
      this.end[node] ||= node + 1;
      this.end[this.parent[node]] ||= this.end[node];
    }
  }
}

export class Profile {
  /** @param {Packed} packed */
  constructor(packed) {
    this.about = packed;
    this.isDiff = packed.compares !== "nothing";

    const [names, labels, binaries] = unpack(packed.functions, 3);
    this.names = Array.from(names, (id) => packed.strings[id]);
    /** Names without their template arguments. */
    this.labels = Array.from(labels, (id) => packed.strings[id]);
    this.binaries = Array.from(binaries, (id) => packed.strings[id]);

    const [func, kind, file, line] = unpack(packed.sites, 4);
    this.sites = { func, kind, file, line };
    /** A function counts as inlined if it is nowhere called. */
    this.kinds = new Uint8Array(names.length).fill(INLINED);
    for (let site = 0; site < kind.length; site++) {
      if (kind[site] !== INLINED) this.kinds[func[site]] = kind[site];
    }

    const [climbs, sites] = unpack(packed.nodes, 2);
    this.nodes = { climbs, sites };

    const [node, series, thread, step, samples, cost, squares] = unpack(packed.entries, 7);
    this.entries = { node, series, thread, step, samples, cost, squares };
    this.steps = 1;
    this.seriesSamples = packed.series.map(() => 0);
    this.hasPeriods = packed.series.map(() => false);
    for (let entry = 0; entry < node.length; entry++) {
      if (entry > 0) node[entry] += node[entry - 1];
      this.steps = Math.max(this.steps, step[entry] + 1);
      this.seriesSamples[series[entry]] += samples[entry];
      this.hasPeriods[series[entry]] ||= cost[entry] > 0;
    }
    // Samples decide where a recording has no periods.
    for (let entry = 0; entry < node.length; entry++) {
      if (!this.hasPeriods[series[entry]]) cost[entry] = samples[entry];
      // They come divided by the cost.
      squares[entry] *= cost[entry];
    }
  }

  /**
   * "file.c:12", or empty where unknown.
   * @param {number} site
   */
  sourceLine(site) {
    const file = this.about.strings[this.sites.file[site]];
    return file && this.sites.line[site] ? `${file}:${this.sites.line[site]}` : file;
  }
}
