// Checking and mending a proposed board in short steps, with all tools one tap away.
import { missingKind, showControls, showFlaws } from "./controls.js";
import * as edits from "./draft.js";
import { listen } from "./gestures.js";
import { Lesson } from "./lesson.js";
import { busy, post, request } from "./net.js";
import { visit } from "./pages.js";
import { sketch } from "./sketch.js";

const STEPS = ["corners", "kinds", "ends", "route", "ink", "deck", "name"];
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const isInked = (space) => space.circled || space.filled;
/** How many of the browser's history entries before this one are steps of this board. */
const depth = () => history.state?.depth ?? 0;

class Teacher {
  constructor(root) {
    this.root = root;
    this.canvas = root.querySelector("#canvas");
    /** The steps that have a doubt. Null says that every step is shown. */
    this.inDoubt = JSON.parse(root.dataset.inDoubt);
    const step = this.stepInAddress();
    this.view = { step, zoom: 1, tool: step === "all" ? "move" : null, selected: null, asked: null, routed: 0, brush: "circle", goals: [], stroke: null };
    this.lesson = new Lesson(root, this.view, (options) => this.draw(options));
    this.lookedAt = this.draft.spaces.length ? this.draft.corners : null;
    this.before = null;
    const number = root.querySelector("#number");
    root.addEventListener("click", (event) => this.press(event.target.closest("button")?.dataset ?? {}));
    // A tap on the board comes before the field's own change, and would choose another space first.
    this.canvas.addEventListener("pointerdown", () => number.blur());
    number.addEventListener("change", () => this.renumber(number.value));
    root.querySelector("#save").addEventListener("submit", (event) => (event.preventDefault(), this.save()));
    root.querySelector("#save").addEventListener("change", () => this.lesson.keep());
    root.querySelector("#save").addEventListener("input", () => this.lesson.stash());
    listen(this.canvas, this);
    new ResizeObserver(() => this.root.isConnected && this.drawBoard()).observe(root.querySelector("#stage"));
    this.lesson.keep();
    this.prepare();
  }

  isWanted(step) {
    if (this.inDoubt) return step === "name" || this.inDoubt.includes(step);
    return { ink: this.lesson?.draft.spaces.some(isInked), deck: this.lesson?.draft.deck.length }[step] ?? true;
  }

  stepInAddress() {
    return [...STEPS, "all"].find((step) => location.hash === `#${step}`) ?? STEPS.find((step) => this.isWanted(step));
  }

  prepare() {
    const body = JSON.stringify(this.lesson.wish);
    if (this.draft.spaces.length) request(`${this.lesson.url}/prepare`, { method: "POST", body, headers: { "Content-Type": "application/json" } }, 60);
  }

  get draft() {
    return this.lesson.draft;
  }

  drawBoard() {
    const { url, kept } = this.lesson;
    const { step } = this.view;
    const upright = `${url}/upright.jpg?corners=${encodeURIComponent(JSON.stringify((this.before ?? this.draft).corners))}`;
    const image = this.root.querySelector("#upright");
    for (const [key, value] of Object.entries({ href: upright, width: this.draft.size[0], height: this.draft.size[1] })) {
      if (image.getAttribute(key) !== String(value)) image.setAttribute(key, value);
    }
    sketch(this.canvas, this.draft, this.view, this.root.dataset, ["corners", "deck"].includes(step) ? `${url}/photo.jpg` : step === "ink" ? `${url}/clean.jpg?${kept}` : upright);
  }

  draw({ onlyFlaws = false } = {}) {
    const next = this.root.querySelector("#next");
    this.root.classList.toggle("only-doubts", Boolean(this.inDoubt));
    next.textContent = this.inDoubt && this.view.step !== "all" ? next.dataset.right : next.dataset.next;
    showFlaws(this.root, this.lesson.flaws);
    if (!onlyFlaws) showControls(this.root, this.lesson, this.view);
    if (!onlyFlaws || this.view.step === "ink") this.drawBoard();
  }

  set(fields) {
    Object.assign(this.view, fields);
    this.draw();
  }

  /** Each step is an entry of the browser's history, so that its Back goes back one step. */
  async go(step, { remember = true } = {}) {
    const { lesson } = this;
    if (remember) history.pushState({ depth: depth() + 1 }, "", `#${step}`);
    if (this.view.step === "corners" && !lesson.byHand && this.lookedAt?.join() !== this.draft.corners.join()) await this.lookAgain();
    this.set({ step, zoom: 1, tool: step === "all" ? "move" : null, selected: null, asked: null, routed: 0, goals: [] });
  }

  async turnPage(by) {
    const { step } = this.view;
    const settlesDoubts = by > 0 && this.inDoubt && step !== "all";
    // Mending one doubt may have raised another.
    if (settlesDoubts) await this.lesson.keeping;
    if (settlesDoubts) this.inDoubt.push(...(this.lesson.flaws ?? []).map((flaw) => flaw.step));
    const steps = STEPS.filter((name) => name === step || this.isWanted(name));
    const next = step === "all" ? (by > 0 ? "name" : "kinds") : steps[steps.indexOf(step) + by];
    if (settlesDoubts && next === "name" && this.lesson.flaws?.every((flaw) => !flaw.fatal)) return this.save();
    if (by > 0) return this.go(next);
    if (depth()) return history.back();
    if (!next) return visit("/teach");
    history.replaceState(null, "", `#${next}`);
    return this.go(next, { remember: false });
  }

  lookAgain() {
    this.lookedAt = this.draft.corners;
    return this.lesson.ask("again", {}, { byHand: false });
  }

  recut(corners) {
    return this.lesson.ask("recut", { corners }, { byHand: false });
  }

  async addAlike(point, kind) {
    this.set({ selected: null, asked: null });
    const answer = await this.lesson.ask("alike", { at: [point.x, point.y], kind });
    if (answer && !answer.draft) this.set({ asked: point });
  }

  /** A tap low on the cake names the start. The last two taps higher up, if they are neighbours, name the goals. */
  setEnd(point) {
    const heights = this.draft.spaces.map((space) => space.y);
    if (point.y > (Math.min(...heights) + Math.max(...heights)) / 2) return this.lesson.ask("ends", { at: [point.x, point.y] });
    const near = this.view.goals.slice(-1).filter(([x, y]) => Math.hypot(x - point.x, y - point.y) < 7 * edits.radius(this.draft));
    this.view.goals = [...near, [point.x, point.y]];
    return this.lesson.ask("ends", { goals: this.view.goals });
  }

  tap(point) {
    const { draft, lesson, view } = this;
    if (view.step === "deck") return edits.cornerAt(draft, point) >= 0 && lesson.commit(edits.nextKind(draft, edits.cornerAt(draft, point)));
    const index = edits.spaceAt(draft, point);
    const space = draft.spaces[index];
    if (point.x < 0 || point.y < 0 || point.x > draft.size[0] || point.y > draft.size[1]) return;
    if (view.step === "kinds") return space ? this.set({ selected: index === view.selected ? null : index, asked: null }) : this.addAlike(point, missingKind(draft));
    if (view.step === "ends") return this.setEnd(point);
    if (view.tool === "move") return this.set({ selected: space ? index : null });
    if (view.tool === "add" && !space) return lesson.commit(edits.add(draft, point, view.brush)[0]);
    if (!space) return;
    if (view.step === "route") lesson.commit(edits.startUpperTier(draft, index));
    if (view.step === "ink") lesson.commit(edits.change(draft, index, { circled: !isInked(space), filled: Boolean(space.circled) }));
    if (view.tool === "route" && index >= view.routed) lesson.commit(edits.renumber(draft, index, view.routed), { routed: view.routed + 1 });
  }

  drag(handle, point, done) {
    const [what, index] = handle.split(" ");
    const before = (this.before ??= this.draft);
    const limits = what === "corner" ? this.root.dataset.photo.split(" ").map(Number) : before.size;
    const slack = what === "corner" ? 0.05 * Math.max(...limits) : 0;
    const [x, y] = [point.x, point.y].map((value, axis) => clamp(value, -slack, limits[axis] + slack));
    const list = what === "corner" ? "corners" : "top";
    const moved = what === "space" ? edits.change(before, +index, { x, y }) : { ...before, [list]: before[list].with(+index, [x, y]), ...(what === "top" && { top_by_hand: true }) };
    this.lesson.draft = done ? before : moved;
    if (!done) return this.drawBoard();
    this.before = null;
    return what === "corner" ? this.recut(moved.corners) : this.lesson.commit(moved);
  }

  stroke(points, done) {
    this.view.stroke = done ? null : points.map(({ x, y }) => [x, y]);
    // A quick finger reports few points, so the way between them is filled in.
    const dense = points.slice(1).flatMap((b, i) => Array.from({ length: 12 }, (_, k) => ({ x: b.x + ((points[i].x - b.x) * (11 - k)) / 11, y: b.y + ((points[i].y - b.y) * (11 - k)) / 11 })));
    const touched = done ? [...new Set(dense.map((point) => edits.spaceAt(this.draft, point, 1.1)))].filter((index) => index >= 0) : [];
    if (touched.length > 1) this.lesson.commit(edits.redraw(this.draft, touched));
    else this.drawBoard();
  }

  cancel() {
    this.lesson.draft = this.before ?? this.draft;
    this.before = null;
    this.set({ stroke: null });
  }

  renumber(text) {
    const from = this.view.selected;
    if (from === null || !text.trim()) return this.draw();
    this.view.selected = clamp(Math.round(+text), 1, this.draft.spaces.length) - 1;
    this.lesson.commit(edits.renumber(this.draft, from, this.view.selected));
  }

  zoom(factor) {
    const box = this.canvas.parentElement;
    const middle = [(box.scrollLeft + box.clientWidth / 2) / box.scrollWidth, (box.scrollTop + box.clientHeight / 2) / box.scrollHeight];
    this.set({ zoom: clamp(this.view.zoom * factor, 1, 6) });
    box.scrollTo(middle[0] * box.scrollWidth - box.clientWidth / 2, middle[1] * box.scrollHeight - box.clientHeight / 2);
  }

  remove() {
    const index = this.view.selected;
    this.set({ selected: null, asked: null });
    if (index !== null) this.lesson.commit(edits.remove(this.draft, index));
  }

  append() {
    const last = this.draft.spaces.at(-1) ?? { x: this.draft.size[0] / 2, y: this.draft.size[1] / 2 };
    const point = { x: Math.min(last.x + 3 * edits.radius(this.draft), this.draft.size[0]), y: last.y };
    const [draft, index] = edits.add(this.draft, point, this.view.brush, { atEnd: true });
    Object.assign(this.view, { tool: "move", selected: index });
    this.lesson.commit(draft);
    this.canvas.querySelector(`[data-handle="space ${index}"]`).focus();
  }

  press(data) {
    const { draft, lesson, view } = this;
    const index = view.selected;
    if (data.go) this.go(data.go);
    if (data.tool) this.set({ tool: data.tool, selected: null, routed: 0 });
    if (data.brush) this.set({ brush: data.brush });
    if (data.select && view.step === "kinds") this.set({ selected: +data.select === index ? null : +data.select, asked: null });
    if (data.spare) this.addAlike({ x: draft.spare[data.spare][0], y: draft.spare[data.spare][1] });
    if (data.is && view.asked) this.addAlike(view.asked, data.is);
    else if (data.is) {
      const box = this.root.querySelector("#whole-group input");
      const { kinds } = draft.spaces[index];
      const renamesGroup = box.checked && kinds.length === 1;
      box.checked = false;
      view.selected = null;
      lesson.commit(renamesGroup ? edits.swapKinds(draft, kinds[0], data.is) : edits.change(draft, index, { kinds: [data.is], unsure: false }));
    }
    if (data.kind) lesson.commit(edits.setKind(draft, index, +data.slot, data.kind));
    if (data.pair && draft.spaces.length > 2) lesson.commit(edits.pair(draft, draft.spaces.length + +data.slot, data.pair));
    if (data.ink) lesson.commit(edits.change(draft, index, { [data.ink]: !draft.spaces[index][data.ink] }));
    ({
      next: () => this.turnPage(1),
      back: () => this.turnPage(-1),
      all: () => this.go("all"),
      mend: () => {
        this.inDoubt = null;
        this.go("corners");
      },
      undo: () => lesson.travel(lesson.past, lesson.future),
      redo: () => lesson.travel(lesson.future, lesson.past),
      "zoom-in": () => this.zoom(1.6),
      "zoom-out": () => this.zoom(1 / 1.6),
      turn: () => this.recut([...draft.corners.slice(1), draft.corners[0]]),
      again: () => this.lookAgain(),
      delete: () => this.remove(),
      append: () => this.append(),
      tier: () => lesson.commit(edits.startUpperTier(draft, index)),
      blank: () => lesson.commit(edits.changeAll(draft, isInked, { circled: false, filled: false })),
      "all-spares": () => lesson.ask("spares"),
      "no-spares": () => lesson.commit(edits.dismiss({ ...draft, spare: [] }, draft.spare)),
      "kinds-right": () => lesson.commit(edits.changeAll(draft, (space) => !edits.isGoal(space), { unsure: false })),
      "goals-right": () => lesson.commit(edits.changeAll(draft, edits.isGoal, { unsure: false })),
      "route-right": () => lesson.commit(edits.byHand(draft)),
      "other-way": () => lesson.commit(edits.takeOtherWay(draft)),
      top: () => lesson.ask("top"),
      "no-pawns": () => lesson.commit(edits.changeAll({ ...draft, pawns: [] }, (space) => space.hidden, { hidden: false }), { byHand: false }),
      "deck-right": () => lesson.commit({ ...draft, deck: draft.deck.map((corner) => ({ ...corner, unsure: false })) }),
      "no-deck": () => {
        lesson.commit({ ...draft, deck: [] });
        this.turnPage(1);
      },
    })[data.do]?.();
  }

  key(event) {
    if (event.target.matches("input")) return;
    if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z") this.press({ do: event.shiftKey ? "redo" : "undo" });
    else if (["Delete", "Backspace"].includes(event.key)) this.remove();
  }

  save() {
    return busy(async () => {
      await this.lesson.keeping;
      const answer = await post(`${this.lesson.url}/save`, this.lesson.wish);
      if (answer?.draft) this.lesson.catchUp(answer);
      else if (answer) await this.leave(answer.go);
    });
  }

  /** The steps are gone with the draft, so Back leads to the shelf of boards. */
  async leave(url) {
    if (depth()) await new Promise((resolve) => ((this.wentBack = resolve), history.go(-depth()), setTimeout(resolve, 2000)));
    history.replaceState(null, "", "/boards");
    await visit(url);
  }
}

let teacher = null;
document.addEventListener("page", () => {
  const root = document.querySelector("main.teach");
  teacher = root && new Teacher(root);
});
// Ahead of the listener that loads a page anew, which would lose the steps to undo.
addEventListener("popstate", (event) => {
  if (location.pathname !== teacher?.lesson.url) return;
  event.stopImmediatePropagation();
  if (teacher.wentBack) teacher.wentBack();
  else teacher.go(teacher.stepInAddress(), { remember: false });
}, true);
// On the document, since a deleted space takes the focus with it.
document.addEventListener("keydown", (event) => teacher?.key(event));
