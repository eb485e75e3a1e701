// The draft that is being taught: its history, and the server's word on it.
import { busy, post, toast, token } from "./net.js";

export class Lesson {
  /** `view.routed` is undone with the draft, so that numbering goes on where it was. */
  constructor(root, view, draw) {
    Object.assign(this, { view, draw, url: root.dataset.url, draft: JSON.parse(root.dataset.draft), byHand: JSON.parse(root.dataset.byHand) });
    Object.assign(this, { past: [], future: [], flaws: null, kept: 0, keeping: Promise.resolve(), name: root.querySelector("#save input") });
    Object.assign(this, { revision: +root.dataset.revision, editor: token() });
    const unsent = JSON.parse(sessionStorage.getItem(this.url));
    if (!unsent) return;
    Object.assign(this, { draft: unsent.draft, byHand: unsent.by_hand, revision: unsent.revision, editor: unsent.editor });
    this.name.value = unsent.name;
  }

  /** What the server has not got yet outlives a reload. */
  stash() {
    sessionStorage.setItem(this.url, JSON.stringify(this.wish));
  }

  get wish() {
    return { draft: this.draft, name: this.name.value, by_hand: this.byHand, revision: this.revision, editor: this.editor };
  }

  /** One after the other, so that an older draft cannot arrive last. */
  keep() {
    const { wish } = this;
    this.stash();
    this.flaws = null;
    this.draw();
    this.keeping = this.keeping.then(async () => {
      // An edit that is made while the connection is down is sent once it is back.
      const wanted = () => wish.draft === this.draft && this.name.isConnected;
      const answer = wanted() && (await post(`${this.url}/keep`, { ...wish, revision: this.revision }, { wanted }));
      if (answer?.draft) return this.catchUp(answer);
      this.revision = answer?.revision ?? this.revision;
      if (!answer || wish.draft !== this.draft) return;
      if (wish.name === this.name.value) sessionStorage.removeItem(this.url);
      this.flaws = answer.flaws;
      this.kept++;
      this.draw({ onlyFlaws: true });
    });
  }

  /** Another screen was quicker. Its draft is shown, and this screen's is one Undo away. */
  catchUp({ draft, revision, say }) {
    this.revision = revision;
    Object.assign(this.view, { selected: null, asked: null, goals: [] });
    this.commit(draft);
    this.keeping.then(() => toast(say, 15));
  }

  commit(draft, { before = this.draft, byHand = true, routed = this.view.routed } = {}) {
    this.past.push([before, this.view.routed]);
    this.future = [];
    this.draft = draft;
    this.byHand ||= byHand;
    this.view.routed = routed;
    this.keep();
  }

  travel(from, to) {
    if (!from.length) return;
    to.push([this.draft, this.view.routed]);
    [this.draft, this.view.routed] = from.pop();
    Object.assign(this.view, { selected: null, asked: null, goals: [] });
    this.keep();
  }

  /** Let the server change the draft. Resolves to its answer, or to nothing if that failed. */
  async ask(what, more = {}, options = {}) {
    let answer;
    await busy(async () => {
      answer = await post(`${this.url}/${what}`, { ...this.wish, ...more }, { wanted: () => this.name.isConnected });
      if (answer?.say) toast(answer.say);
      if (answer?.draft) this.commit(answer.draft, options);
      else this.draw();
    });
    return answer;
  }
}
