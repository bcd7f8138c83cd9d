// The rows of an eval's graders and variants. Each list is posted as JSON, in one hidden input.

{
  const text = (value = "") => (typeof value === "string" ? value : JSON.stringify(value));
  const parse = (json) => JSON.parse(json || "null") ?? [];

  // Rows that nobody edited are posted as they came, so that the server sees them as untouched.
  const unlessEdited = (json, rows) => {
    const first = JSON.stringify(rows);
    return (now, edited) => (JSON.stringify(now) === first ? json : JSON.stringify(edited));
  };

  window.evalGraders = (json) => {
    const kinds = JSON.parse(document.getElementById("grader-kinds").textContent);
    const rows = parse(json).map((row) => ({ ...row, value: text(row.value) }));
    const posted = unlessEdited(json, rows);
    return {
      rows,
      hint: (row) => kinds[row.type][0],
      takes: (row, option) => kinds[row.type].includes(option),
      get json() {
        const kept = (row) => Object.entries(row).filter(([name]) => ["type", "value"].includes(name) || this.takes(row, name));
        return posted(this.rows, this.rows.map((row) => Object.fromEntries(kept(row))));
      },
    };
  };

  const blank = { label: "", revision: "", prompt: null, llmInstanceId: "", capability: "", value: "on" };
  const setting = (value = true) => (value === true ? "on" : value === false ? "off" : text(value));

  window.evalVariants = (json) => {
    const rows = parse(json).map((row) => ({ ...blank, ...row, value: setting(row.value) }));
    const posted = unlessEdited(json, rows);
    return {
      rows,
      add(fields) {
        this.rows.push({ ...blank, ...fields });
      },
      offAndOn(capability) {
        for (const value of ["off", "on"]) this.add({ capability, value });
      },
      get json() {
        return posted(this.rows, this.rows.map((row) => ({ ...row, value: row.capability ? row.value : true })));
      },
    };
  };
}
