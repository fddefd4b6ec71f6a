// Keeps the view in the address, so that reload, back, forward and a copied link all bring it back.

import { formatAddress, parseAddress } from "../logic/address.js";

/** @import {State} from "../logic/address.js" */

/** In milliseconds. Browsers refuse an address that changes many times a second. */
const WRITING_DELAY = 200;

export class Navigation {
  state = parseAddress(location.hash);
  /**
   * The changes of one gesture, such as a drag or typing a word, make one step of the history.
   * @type {unknown}
   */
  #gesture;
  #isNewStep = false;
  #timer = 0;

  /** @param {(isSliding: boolean) => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    const follow = () => {
      clearTimeout(this.#timer);
      this.#timer = 0;
      this.#gesture = undefined;
      this.state = parseAddress(location.hash);
      onChange(false);
    };
    addEventListener("popstate", follow);
    // A page that comes back from the browser's cache may have had its fields reset.
    addEventListener("pageshow", (event) => event.persisted && follow());
  }

  get canGoBack() {
    return Boolean(history.state?.hasPrevious) || this.#timer !== 0;
  }

  get canGoForward() {
    return Boolean(history.state?.hasNext) && this.#timer === 0;
  }

  /** @param {number} steps */
  travel(steps) {
    this.#write();
    history.go(steps);
  }

  /**
   * @param {Partial<State>} change
   * @param {unknown} [gesture]
   */
  go(change, gesture) {
    const hasChanged = this.#change(change, gesture);
    this.#write();
    if (hasChanged) this.onChange(false);
  }

  /**
   * For the many small changes of a drag or a wheel.
   * @param {Partial<State>} change
   * @param {unknown} gesture
   */
  slide(change, gesture) {
    if (this.#change(change, gesture)) this.onChange(true);
  }

  /** Ends a slide at once. */
  settle() {
    this.#write();
    this.onChange(false);
  }

  /**
   * @param {Partial<State>} change
   * @param {unknown} gesture
   */
  #change(change, gesture) {
    const next = { ...this.state, ...change };
    if (formatAddress(next) === formatAddress(this.state)) return false;
    if (gesture === undefined || gesture !== this.#gesture) {
      this.#write();
      this.#isNewStep = true;
    }
    this.#gesture = gesture;
    this.state = next;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#write(), WRITING_DELAY);
    return true;
  }

  /** A step remembers whether it has neighbours, since a browser does not tell. */
  #write() {
    if (this.#timer === 0) return;
    clearTimeout(this.#timer);
    this.#timer = 0;
    if (this.#isNewStep) {
      history.replaceState({ ...history.state, hasNext: true }, "");
      history.pushState({ hasPrevious: true }, "", formatAddress(this.state));
    } else {
      history.replaceState(history.state, "", formatAddress(this.state));
    }
    this.#isNewStep = false;
  }
}
