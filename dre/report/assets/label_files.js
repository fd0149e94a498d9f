// Labels as a file of records, which `dre score --labels`, `train data` and `critic eval` read.

const strays = new Set(); // loaded lines about responses that this page lacks; saved back as they are

function labelled() {
  const byKey = new Map(data.responses.map((response) => [response.key, response]));
  return [...byKey.values()].filter(labelOf);
}

function saveLabels() {
  const lines = labelled().map((response) => {
    const { tables: numbers, judge, prompt_version, ...fields } = recordOf(response);
    const tables = numbers.map((number) => data.tables[number]);
    return JSON.stringify({
      version: data.version,
      ...fields,
      ...(tables.length > 1 ? { tables } : { table: tables[0] }),
      responses: [{ text: response.text, agent_steps: response.agent_steps, label: labelOf(response) }],
    });
  });
  const text = [...lines, ...strays].map((line) => `${line}\n`);
  const link = element("a");
  link.href = URL.createObjectURL(new Blob(text, { type: "application/jsonl" }));
  link.download = "labels.jsonl";
  link.click();
}

// Adds a file's labels to those in the browser, and returns what happened, in words.
function loadLabels(name, text) {
  const entries = [];
  for (const [at, line] of text.split("\n").entries()) {
    try {
      const record = line.trim() ? JSON.parse(line) : { responses: [] };
      for (const response of record.responses) if (response.label) entries.push([record, response]);
    } catch {
      return `${name}, line ${at + 1}: this is not a record with responses. Nothing was loaded.`;
    }
  }
  const byText = Map.groupBy(sampleOrder(), (response) => response.text);
  const used = new Set();
  let [loaded, kept, missing] = [0, 0, 0];
  for (const [record, { text, agent_steps, label }] of entries) {
    const fits = (byText.get(text) ?? []).filter((x) => !used.has(x) && isAbout(record, x));
    const target = fits.find((each) => recordOf(each).id === String(record.id)) ?? fits[0];
    if (!target) {
      strays.add(JSON.stringify({ ...record, responses: [{ text, agent_steps, label }] }));
      missing++;
      continue;
    }
    used.add(target);
    const present = labelOf(target);
    if (present && JSON.stringify(present) !== JSON.stringify(label)) kept++;
    else {
      setLabel(target, label);
      loaded++;
    }
  }
  return [
    `Loaded ${loaded} of ${entries.length} labels.`,
    kept && `${kept} differ from this browser's, which stay.`,
    missing && `${missing} are for other responses, and will be saved with the rest.`,
  ].filter(Boolean).join(" ");
}

function isAbout(saved, response) {
  const record = recordOf(response);
  const cells = (tables) => JSON.stringify(tables.map((table) => [table?.header, table?.rows]));
  const fields = ["model", "table_format", "prompt_style", "method", "question"];
  return (
    fields.every((field) => (saved[field] || "") === (record[field] || "")) &&
    (!saved.run || saved.run === record.run) &&
    cells(saved.table ? [saved.table] : [saved.tables].flat()) ===
      cells(record.tables.map((number) => data.tables[number]))
  );
}
