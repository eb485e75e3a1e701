// The controls beside the board, brought in line with the draft.
import { isGoal, KINDS, radius } from "./draft.js";
import { cutOut, describe, showWay } from "./sketch.js";

export const missingKind = (draft) => KINDS.find((kind) => !draft.spaces.some((space) => space.kinds.join() === kind));

function cut(point, reach, label, data, { unsure = false, pressed = false } = {}) {
  const button = Object.assign(document.createElement("button"), { className: unsure ? "unsure" : "", ariaLabel: label, ariaPressed: pressed });
  Object.assign(button.dataset, data);
  button.append(cutOut(point, reach));
  return button;
}

export function showFlaws(root, flaws) {
  const box = root.querySelector("#flaws");
  const lines = flaws?.length === 0 ? [{ text: box.dataset.fine, fine: true }] : (flaws ?? []);
  box.replaceChildren(...lines.map(({ text, fatal, fine, step }) => {
    const line = Object.assign(document.createElement("p"), { textContent: `${text} `, className: `notice ${fatal ? "bad" : fine ? "good" : ""}` });
    if (step) Object.assign(line.appendChild(Object.assign(document.createElement("button"), { textContent: box.dataset.look })).dataset, { go: step });
    return line;
  }));
}

export function showControls(root, lesson, view) {
  const { draft } = lesson;
  const words = root.dataset;
  const reach = 1.35 * radius(draft);
  const all = (selector) => [...root.querySelectorAll(selector)];
  const show = (selector, test) => all(selector).forEach((element) => (element.hidden = !test(element.dataset)));
  const mark = (selector, test) => all(selector).forEach((button) => button.setAttribute("aria-pressed", Boolean(test(button.dataset))));
  const cutOf = (space, size = reach) => {
    const index = draft.spaces.indexOf(space);
    return cut(space, size, describe(space, index, words), { select: index }, { unsure: space.unsure, pressed: index === view.selected });
  };
  const space = draft.spaces[view.selected];
  const doubts = {
    nothing: !draft.spaces.length,
    pawns: draft.pawns.length,
    kinds: draft.spaces.some((s) => s.unsure && !isGoal(s)),
    goals: draft.spaces.some((s) => s.unsure && isGoal(s)),
    ways: draft.other_way.length,
    route: draft.route_unsure && !draft.other_way.length,
    top: draft.top_by_hand || lesson.byHand,
    deck: draft.deck.some((corner) => corner.unsure),
  };
  const focused = document.activeElement?.dataset?.select;

  root.classList.toggle("steady", ["kinds", "all"].includes(view.step));
  show("[data-step]", (data) => data.step.split(" ").includes(view.step));
  show("[data-with]", (data) => data.with === view.tool);
  show("[data-wanted]", (data) => data.wanted === missingKind(draft));
  show("[data-if]", (data) => doubts[data.if]);
  show("#which", () => space || view.asked);
  show("#whole-group", () => space?.kinds.length === 1);
  show("#selection", () => space);
  show("#spares", () => draft.spare?.length);
  root.querySelector("#beside").setAttribute("viewBox", `0 0 ${draft.size.join(" ")}`);
  root.querySelector("#spares .cuts").replaceChildren(...(draft.spare ?? []).map(([x, y], i) => cut({ x, y }, reach, words.spare, { spare: i })));
  for (const group of all("[data-group]")) {
    const members = view.step === "kinds" ? draft.spaces.filter((s) => s.kinds.join() === group.dataset.group) : [];
    group.replaceChildren(...members.sort((a, b) => Boolean(b.unsure) - Boolean(a.unsure)).map((member) => cutOf(member)));
  }
  all("#ways svg").forEach((svg, i) => showWay(svg, draft, i ? draft.other_way : draft.spaces.map(({ x, y }) => [x, y])));
  all("#ends .cuts").forEach((box, i) => {
    const end = view.step === "ends" && draft.spaces.at([0, -2, -1][i]);
    box.replaceChildren(...(end ? [cutOf(end, 1.3 * reach)] : []));
  });
  if (focused) all(`[data-select="${focused}"]`).find((button) => button.offsetParent)?.focus();
  root.querySelector("#number").value = space ? view.selected + 1 : "";
  root.querySelector("[data-do='undo']").disabled = !lesson.past.length;
  root.querySelector("[data-do='redo']").disabled = !lesson.future.length;
  mark("[data-tool]", (data) => data.tool === view.tool);
  mark("[data-brush]", (data) => data.brush === view.brush);
  mark("[data-is]", (data) => space?.kinds.join() === data.is);
  mark("[data-kind]", (data) => space?.kinds[data.slot] === data.kind);
  mark("[data-pair]", (data) => draft.spaces.at(data.slot)?.kinds.includes(data.pair));
  mark("[data-ink]", (data) => space?.[data.ink]);
}
