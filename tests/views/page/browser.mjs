// Drives headless Chromium through its debugging pipe, with real mouse and key events.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";

const FLAGS = [
  "--headless",
  "--remote-debugging-pipe",
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND",
  // Chromium refuses to start as root with its sandbox.
  ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
];

export class Browser {
  /** Exceptions, console errors and breaches of the page's policy. */
  problems = [];
  requests = [];
  #replies = new Map();
  #lastId = 0;
  #session;
  #onLoad;

  static async start() {
    const browser = new Browser();
    const { targetId } = await browser.send("Target.createTarget", { url: "about:blank" });
    browser.#session = (await browser.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
    for (const domain of ["Page", "Runtime", "Log", "Network"]) await browser.send(`${domain}.enable`);
    await browser.setScreen({});
    return browser;
  }

  constructor() {
    this.folder = mkdtempSync(join(tmpdir(), "scorch-browser-"));
    this.process = spawn(process.env.CHROMIUM ?? "chromium", [...FLAGS, `--user-data-dir=${this.folder}`], {
      stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
    });
    this.exited = once(this.process, "exit");
    let unread = "";
    this.process.stdio[4].setEncoding("utf8").on("data", (text) => {
      const messages = (unread + text).split("\0");
      unread = messages.pop();
      for (const message of messages) this.#receive(JSON.parse(message));
    });
  }

  #receive({ id, result, error, method, params }) {
    if (error) this.#replies.get(id).reject(new Error(error.message));
    else if (id) this.#replies.get(id).resolve(result);
    else if (method === "Page.loadEventFired") this.#onLoad?.();
    else if (method === "Network.requestWillBeSent") this.requests.push(params.request.url);
    else if (method === "Runtime.exceptionThrown") this.problems.push(params.exceptionDetails.exception.description);
    else if (method === "Log.entryAdded" && params.entry.level === "error") this.problems.push(params.entry.text);
  }

  send(method, params = {}) {
    const id = ++this.#lastId;
    this.process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.#session })}\0`);
    return new Promise((resolve, reject) => this.#replies.set(id, { resolve, reject }));
  }

  async setScreen({ width = 1280, height = 800, scale = 1, scheme = "light" }) {
    await this.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: scale, mobile: false });
    await this.send("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value: scheme }] });
  }

  async #load(method, params) {
    const loaded = new Promise((resolve) => (this.#onLoad = resolve));
    await this.send(method, params);
    await loaded;
  }

  /** `address` is what follows "#". */
  async open(path, address = "") {
    // Going to another address of the same file would not load it.
    await this.leave();
    await this.#load("Page.navigate", { url: pathToFileURL(path).href + (address && `#${address}`) });
    await this.settle();
  }

  leave() {
    return this.#load("Page.navigate", { url: "about:blank" });
  }

  async reload() {
    await this.#load("Page.reload");
    await this.settle();
  }

  /** The browser's own Back or Forward, which may lead to another page. */
  async travel(steps) {
    const { currentIndex, entries } = await this.send("Page.getNavigationHistory");
    const { id, url } = entries[currentIndex + steps];
    await this.send("Page.navigateToHistoryEntry", { entryId: id });
    const isThere = `location.href === ${JSON.stringify(url)} && document.readyState === "complete"`;
    // Between two pages there is nothing to ask.
    while (!(await this.evaluate(isThere).catch(() => false))) await setTimeout(10);
    await this.settle();
  }

  async evaluate(expression) {
    const reply = await this.send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true });
    if (reply.exceptionDetails) throw new Error(reply.exceptionDetails.exception.description);
    return reply.result.value;
  }

  /** Waits until what was asked for is on the screen. */
  settle() {
    return this.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
  }

  /** `across` is a share of the element's width, and `down` is in pixels. */
  async mouse(type, selector, across = 0.5, down = 8, more = {}) {
    const bounds = await this.evaluate(`document.querySelector('${selector}').getBoundingClientRect().toJSON()`);
    const place = { x: bounds.x + across * bounds.width, y: bounds.y + down };
    const button = type === "mousePressed" || type === "mouseReleased" ? "left" : "none";
    await this.send("Input.dispatchMouseEvent", { type, ...place, button, clickCount: 1, ...more });
  }

  async click(...place) {
    await this.mouse("mousePressed", ...place);
    await this.mouse("mouseReleased", ...place);
    await this.settle();
  }

  async press(...keys) {
    for (const key of keys) await this.send("Input.dispatchKeyEvent", { type: "keyDown", key });
    await this.settle();
  }

  async close() {
    this.#session = undefined;
    this.send("Browser.close");
    await this.exited;
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 });
  }
}
