// An agent's queries and charts, each beside what came of it.

const isEvidence = (step) => Boolean(step.result) && !step.has_literals;
const stepName = (step, at) => `Step ${at + 1}: ${step.spec ? "chart" : "query"}`;

// `viewOf` gives the view of a result that findings can point into.
function stepsView(record, steps, viewOf) {
  if (!steps.length) return null;
  const views = steps.map((step, at) => {
    const table = step.result && (viewOf(step) ?? tableView(record, step.result, -1, new Set(), () => {}));
    const image = step.image && Object.assign(element("img"), { src: `data:image/png;base64,${step.image}`, alt: stepName(step, at) });
    return element("div", "step sides",
      element("div", "", element("h3", "", stepName(step, at)), [step.sql, step.spec].map((code) => code && element("pre", "", code))),
      element("div", "", image, table?.node,
        step.error && element("pre", "warning", `Error: ${step.error}`),
        step.has_literals && element("p", "faint", "The model typed these numbers, so they are no evidence.")));
  });
  return Object.assign(element("details", "steps", element("summary", "", `Steps (${steps.length})`), views), { open: true });
}

// They hold no text, so that a selection's offsets stay those of the response.
function stepPointers(steps, offset) {
  return steps.flatMap((step, at) => {
    const pointer = element("span", "pointer");
    pointer.dataset.step = stepName(step, at);
    return (step.at ?? 0) === offset ? [pointer] : [];
  });
}
