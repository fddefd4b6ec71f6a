// The functions and their sites. A site is one source line of a function, as it was called or inlined.

/** @import {Data} from "./data.js" */
/** @import {Tables} from "./packed_table.js" */

/** By `FrameCategory` of src/views/page/frame_category.h. Each is also the name of a colour. */
export const KINDS = ["user", "inlined", "kernel", "runtime", "truncated", "inlined-runtime"];
const INLINED = KINDS.indexOf("inlined");
const INLINED_RUNTIME = KINDS.indexOf("inlined-runtime");
export const TRUNCATED = KINDS.indexOf("truncated");
export const NO_FUNCTION = -1;

/** @param {number} kind */
export function isInlined(kind) {
  return kind === INLINED || kind === INLINED_RUNTIME;
}

/**
 * @typedef {object} Func
 * @property {string} name
 * @property {string} label The name without its template arguments.
 * @property {string} ownName The end of the label, without its scopes.
 * @property {string} binary
 * @property {boolean} isOwn It belongs to the program, and not to its language's library or the kernel.
 * @property {number} kind It counts as inlined only if it is nowhere called.
 */

export class Names {
  /**
   * @param {Data} data
   * @param {Tables} tables
   */
  constructor({ strings, functions, sites }, tables) {
    const [name, label, ownName, binary, isOwn] = ["name", "label", "ownName", "binary", "isOwn"].map((column) =>
      tables.indexes(functions, column),
    );
    /** @type {Func[]} */
    this.functions = Array.from(name, (_, func) => ({
      name: strings[name[func]],
      label: strings[label[func]],
      ownName: strings[ownName[func]],
      binary: strings[binary[func]],
      isOwn: isOwn[func] !== 0,
      kind: INLINED,
    }));
    this.siteFunc = [...tables.indexes(sites, "func")];
    this.siteKind = [...tables.indexes(sites, "kind")];
    this.siteFile = Array.from(tables.indexes(sites, "file"), (file) => strings[file]);
    this.siteLine = tables.indexes(sites, "line");
    this.siteFunc.forEach((func, site) => {
      if (isInlined(this.functions[func].kind)) this.functions[func].kind = this.siteKind[site];
    });

    /**
     * For each binary, the site that stands for all of it once it is merged.
     * @type {Map<string, number>}
     */
    this.binarySites = new Map();
    for (const { binary, kind } of [...this.functions]) {
      if (isInlined(kind) || kind === TRUNCATED || this.binarySites.has(binary)) continue;
      this.binarySites.set(binary, this.addStandIn(`[all of ${binary}]`, binary, kind));
    }
    /** The only frame of a stack whose frames are all hidden. */
    this.hiddenSite = this.addStandIn("[hidden frames]", "", TRUNCATED);
    this.rootSite = this.siteFunc.push(NO_FUNCTION) - 1;
    this.siteKind.push(-1);

    /**
     * Each way to spell a function in an address, and the functions that it fits.
     * @type {Map<string, number[]>}
     */
    this.spellings = new Map();
    this.functions.forEach((_, func) => {
      for (const spelling of new Set(this.spellingsOf(func))) {
        const known = this.spellings.get(spelling);
        if (known) known.push(func);
        else this.spellings.set(spelling, [func]);
      }
    });
  }

  /**
   * @param {string} name
   * @param {string} binary
   * @param {number} kind
   */
  addStandIn(name, binary, kind) {
    const func = this.functions.push({ name, label: name, ownName: name, binary, isOwn: false, kind }) - 1;
    this.siteKind.push(kind);
    return this.siteFunc.push(func) - 1;
  }

  /**
   * Shortest first.
   * @param {number} func
   */
  spellingsOf(func) {
    const { name, label, binary } = this.functions[func];
    return [label, name, `${name} in ${binary}`];
  }

  /**
   * The shortest spelling that fits no other function.
   * @param {number} func
   */
  spell(func) {
    const all = this.spellingsOf(func);
    return all.find((spelling) => this.spellings.get(spelling)?.length === 1) ?? all[2];
  }

  /** @param {string} spelling */
  find(spelling) {
    return this.spellings.get(spelling) ?? [];
  }

  /**
   * "file.c:12", or empty where unknown.
   * @param {number} site
   */
  sourceLine(site) {
    const file = this.siteFile[site] ?? "";
    return file && this.siteLine[site] ? `${file}:${this.siteLine[site]}` : file;
  }
}
