// Shows an SVG figure at a size that can be read, with zoom, drag to pan, a caption under the pointer, and clicks.
export default function ({ data, parentElement, setTriggerValue }) {
  const [frame, caption] = [".frame", ".caption"].map((name) => parentElement.querySelector(name));
  if (frame.drawn === data) return;
  const { scrollLeft, scrollTop } = frame;
  frame.innerHTML = frame.drawn = data;
  const svg = frame.querySelector("svg");
  const natural = svg.width.baseVal.value;
  const least = natural * (svg.getAttribute("width").endsWith("pt") ? 0.72 : 0.9); // Graphviz draws larger
  svg.removeAttribute("height");

  const zoom = (scale) => {
    frame.scale = scale && Math.min(Math.max(scale, 0.05), 4);
    svg.style.width = scale ? `${natural * frame.scale}px` : `clamp(${least}px, 100%, ${natural}px)`;
  };
  const now = () => svg.getBoundingClientRect();
  const actions = {
    in: () => zoom((now().width / natural) * 1.25),
    out: () => zoom(now().width / natural / 1.25),
    fit: () => zoom((now().width / natural) * Math.min(frame.clientWidth / now().width, (0.75 * innerHeight) / now().height)),
    save: () => {
      const href = URL.createObjectURL(new Blob([data], { type: "image/svg+xml" }));
      Object.assign(document.createElement("a"), { href, download: "figure.svg" }).click();
    },
  };
  for (const button of parentElement.querySelectorAll("button")) button.onclick = actions[button.name];
  zoom(frame.scale);
  frame.scrollTo(scrollLeft, scrollTop);
  requestAnimationFrame(() => {
    const [mark, box] = [svg.querySelector(".chosen")?.getBoundingClientRect(), frame.getBoundingClientRect()];
    if (mark && (mark.top < box.top || mark.bottom > box.bottom)) frame.scrollTop += mark.top - box.top - box.height / 2;
  });

  let dragged = 0;
  frame.onpointerdown = () => (dragged = 0);
  frame.onpointermove = (event) => {
    if (event.buttons === 1) {
      dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
      frame.scrollBy(-event.movementX, -event.movementY);
    }
    const told = event.target.closest("a, .told");
    caption.textContent = told?.getAttribute("xlink:title") ?? told?.querySelector("title")?.textContent ?? "";
  };
  frame.onpointerleave = () => (caption.textContent = "");
  frame.onclick = (event) => {
    const node = event.target.closest(".pick");
    if (node && dragged < 5) setTriggerValue("picked", node.id);
  };
}
