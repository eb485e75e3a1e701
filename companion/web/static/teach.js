// Checking and mending a proposed board, by finger, mouse or keyboard.
import * as edits from "./draft.js";
import { busy, post } from "./net.js";
import { visit } from "./pages.js";
import { sketch } from "./sketch.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

class Editor {
  constructor(root) {
    this.root = root;
    this.url = root.dataset.url;
    this.canvas = root.querySelector("#canvas");
    this.draft = JSON.parse(sessionStorage.getItem(this.url) ?? root.dataset.draft);
    this.past = [];
    this.future = [];
    this.view = { tool: this.draft.spaces.length ? "move" : "corners", selected: null, routed: 0, brush: "circle" };
    this.gesture = null;
    root.addEventListener("click", (event) => this.press(event.target.closest("button")?.dataset ?? {}));
    root.addEventListener("keydown", (event) => this.key(event));
    root.querySelector("#number").addEventListener("change", (event) => this.renumber(+event.target.value));
    root.querySelector("#save").addEventListener("submit", (event) => this.save(event));
    this.canvas.addEventListener("pointerdown", (event) => this.down(event));
    this.canvas.addEventListener("pointermove", (event) => this.drag(event));
    this.canvas.addEventListener("pointerup", () => this.up());
    this.canvas.addEventListener("pointercancel", () => this.up({ cancelled: true }));
    // The touched handle is redrawn under the finger, after which only this keeps the page from scrolling.
    this.canvas.addEventListener("touchstart", (event) => this.gesture && this.view.tool !== "add" && event.preventDefault(), { passive: false });
    this.settle();
  }

  draw() {
    const { tool, selected, brush } = this.view;
    const space = this.draft.spaces[selected];
    const mark = (selector, test) => this.root.querySelectorAll(selector).forEach((button) => button.setAttribute("aria-pressed", Boolean(test(button.dataset))));
    sketch(this.canvas, this.draft, this.view, this.root.dataset);
    for (const panel of this.root.querySelectorAll("[data-for]")) panel.hidden = panel.dataset.for !== tool;
    this.root.querySelector("#selection").hidden = !space;
    this.root.querySelector("#number").value = selected + 1;
    this.root.querySelector("[data-edit='undo']").disabled = !this.past.length;
    this.root.querySelector("[data-edit='redo']").disabled = !this.future.length;
    mark("[data-tool]", (data) => data.tool === tool);
    mark("[data-brush]", (data) => data.brush === brush);
    mark("[data-kind]", (data) => space?.kinds[data.slot] === data.kind);
    mark("[data-ink]", (data) => space?.[data.ink]);
  }

  /** Draw, keep the draft over a reload, and have it checked against the rules. */
  async settle() {
    const draft = this.draft;
    this.draw();
    sessionStorage.setItem(this.url, JSON.stringify(draft));
    const answer = await post("/teach/check", draft);
    if (!answer || draft !== this.draft) return;
    const box = this.root.querySelector("#flaws");
    const lines = answer.flaws.length ? answer.flaws : [{ text: box.dataset.fine, fine: true }];
    box.replaceChildren(...lines.map(({ text, fatal, fine }) =>
      Object.assign(document.createElement("p"), { textContent: text, className: `notice ${fatal ? "bad" : fine ? "good" : ""}` })));
  }

  commit(draft, before = this.draft) {
    this.past.push(before);
    this.future = [];
    this.draft = draft;
    this.settle();
  }

  travel(from, to) {
    if (!from.length) return;
    to.push(this.draft);
    this.draft = from.pop();
    Object.assign(this.view, { selected: null, routed: 0 });
    this.settle();
  }

  recut(corners, { before = this.draft, afresh = false } = {}) {
    this.draft = before;
    return busy(async () => {
      const answer = await post(`${this.url}/recut`, { draft: before, corners, afresh });
      if (answer && afresh && answer.draft.spaces.length) this.view.tool = "move";
      if (answer) this.commit(answer.draft);
      else this.draw();
    });
  }

  renumber(number) {
    const from = this.view.selected;
    this.view.selected = clamp(Math.round(number) || 1, 1, this.draft.spaces.length) - 1;
    this.commit(edits.renumber(this.draft, from, this.view.selected));
  }

  press({ tool, brush, kind, slot, ink, edit }) {
    const { draft, view } = this;
    const index = view.selected;
    if (tool) Object.assign(view, { tool, selected: null, routed: 0 });
    if (brush) view.brush = brush;
    if (tool || brush) this.draw();
    if (kind) this.commit(edits.setKind(draft, index, +slot, kind));
    if (ink) this.commit(edits.change(draft, index, { [ink]: !draft.spaces[index][ink] }));
    if (edit === "undo") this.travel(this.past, this.future);
    if (edit === "redo") this.travel(this.future, this.past);
    if (edit === "tier") this.commit(edits.startUpperTier(draft, index));
    if (edit === "turn") this.recut([...draft.corners.slice(1), draft.corners[0]]);
    if (edit === "afresh") this.recut(draft.corners, { afresh: true });
    if (edit === "delete") {
      view.selected = null;
      this.commit(edits.remove(draft, index));
    }
    if (edit === "append") {
      this.commit(edits.add(draft, draft.spaces.length, { x: draft.size[0] / 2, y: draft.size[1] / 2 }, view.brush));
      document.getElementById(`spaces-${draft.spaces.length}`).focus();
    }
  }

  where(id) {
    const [sort, index] = id.split("-");
    const thing = this.draft[sort][index];
    return sort === "spaces" ? thing : { x: thing[0], y: thing[1] };
  }

  place(id, { x, y }) {
    const [sort, index] = id.split("-");
    if (sort !== "corners") [x, y] = [clamp(x, 0, this.draft.size[0]), clamp(y, 0, this.draft.size[1])];
    if (sort === "spaces") this.draft = edits.change(this.draft, +index, { x, y });
    else this.draft = { ...this.draft, [sort]: this.draft[sort].map((xy, i) => (i === +index ? [x, y] : xy)) };
  }

  finish(before) {
    if (this.draft === before) this.draw();
    else if (this.draft.corners !== before.corners) this.recut(this.draft.corners, { before });
    else this.commit(this.draft, before);
  }

  trace(from, to) {
    for (const space of edits.touched(this.draft, this.view.routed, from, to)) {
      this.draft = edits.renumber(this.draft, this.draft.spaces.indexOf(space), this.view.routed++);
    }
  }

  select(id) {
    if (this.view.tool === "move") this.view.selected = id?.startsWith("spaces") ? +id.split("-")[1] : null;
  }

  point(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.canvas.getScreenCTM().inverse());
    return { x, y };
  }

  down(event) {
    if (!event.isPrimary || event.button) return;
    const [id, start] = [event.target.closest("[data-handle]")?.id, this.point(event)];
    this.select(id);
    if (!id && !["add", "route"].includes(this.view.tool)) return this.draw();
    this.gesture = { id, start, last: start, origin: id && this.where(id), before: this.draft };
    this.canvas.setPointerCapture(event.pointerId);
    if (this.view.tool === "route") this.trace(start, start);
  }

  drag(event) {
    if (!this.gesture || !event.isPrimary) return;
    const { id, start, last, origin, before } = this.gesture;
    const point = (this.gesture.last = this.point(event));
    const deliberate = this.draft !== before || edits.distance(start, point) > 0.12 * edits.pitch(before);
    if (this.view.tool === "route") this.trace(last, point);
    else if (id && deliberate) this.place(id, { x: origin.x + point.x - start.x, y: origin.y + point.y - start.y });
    this.draw();
  }

  up({ cancelled = false } = {}) {
    if (!this.gesture) return;
    const { id, start, before } = this.gesture;
    this.gesture = null;
    if (this.view.tool === "add" && !id && !cancelled) {
      const index = edits.cheapestIndex(before, start);
      this.draft = edits.add(before, index, start, this.view.brush);
      this.place(`spaces-${index}`, start);
    }
    this.finish(before);
    if (id) document.getElementById(id)?.focus({ preventScroll: true });
  }

  key(event) {
    const [id, before] = [event.target.closest("[data-handle]")?.id, this.draft];
    if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z" && !event.target.matches("input")) {
      return this.press({ edit: event.shiftKey ? "redo" : "undo" });
    }
    if (!id || !(event.key in ARROWS || ["Enter", " ", "Delete", "Backspace"].includes(event.key))) return;
    event.preventDefault();
    this.select(id);
    const here = this.where(id);
    if (event.key in ARROWS) {
      const [dx, dy] = ARROWS[event.key].map((sign) => sign * (event.shiftKey ? 40 : 4));
      this.place(id, { x: here.x + dx, y: here.y + dy });
    } else if (["Delete", "Backspace"].includes(event.key)) {
      return this.view.selected === null ? null : this.press({ edit: "delete" });
    } else if (this.view.tool === "route") {
      this.trace(here, here);
    }
    this.finish(before);
  }

  save(event) {
    event.preventDefault();
    busy(async () => {
      const answer = await post(`${this.url}/save`, { draft: this.draft, name: new FormData(event.target).get("name") });
      if (answer) await visit(answer.go);
    });
  }
}

document.addEventListener("page", () => {
  const root = document.getElementById("editor");
  if (root) new Editor(root);
});
