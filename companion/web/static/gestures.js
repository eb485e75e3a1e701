// Taps, drags, strokes and keys on the board that is being taught. A swipe that begins on no handle scrolls.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const TAP_PIXELS = 8;

/** `on` has tap(point), drag(handle, point, done), stroke(points, done) and cancel(). */
export function listen(canvas, on) {
  let gesture = null;
  const pointOf = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(canvas.getScreenCTM().inverse());
    return { x: Math.round(10 * x) / 10, y: Math.round(10 * y) / 10 };
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button) return;
    const handle = event.target.closest(".grip")?.dataset.handle;
    const strokes = !handle && canvas.classList.contains("strokes");
    gesture = { handle, strokes, x: event.clientX, y: event.clientY, moved: false, points: [pointOf(event)] };
    if (handle || strokes) canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!gesture || !event.isPrimary) return;
    gesture.moved ||= Math.hypot(event.clientX - gesture.x, event.clientY - gesture.y) > TAP_PIXELS;
    gesture.points.push(pointOf(event));
    if (gesture.moved && gesture.handle) on.drag(gesture.handle, gesture.points.at(-1), false);
    if (gesture.moved && gesture.strokes) on.stroke(gesture.points, false);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (!gesture || !event.isPrimary) return;
    const { handle, strokes, moved, points } = gesture;
    gesture = null;
    if (!moved) {
      if (!handle) on.tap(points[0]);
    } else if (handle) on.drag(handle, points.at(-1), true);
    else if (strokes) on.stroke(points, true);
  });
  canvas.addEventListener("pointercancel", () => {
    if (gesture?.moved) on.cancel();
    gesture = null;
  });
  // The touched handle is redrawn under the finger, after which only this keeps the page from scrolling.
  canvas.addEventListener("touchstart", (event) => gesture?.handle && event.preventDefault(), { passive: false });
  canvas.addEventListener("keydown", (event) => {
    const element = event.target.closest("[data-handle]");
    const arrow = ARROWS[event.key];
    if (!element || !(arrow || ["Enter", " "].includes(event.key))) return;
    event.preventDefault();
    const { e: x, f: y } = element.transform.baseVal[0].matrix;
    const step = event.shiftKey ? 20 : 3;
    if (arrow && element.matches(".grip")) on.drag(element.dataset.handle, { x: x + step * arrow[0], y: y + step * arrow[1] }, true);
    else if (!arrow) on.tap({ x, y });
  });
}
