// The new rows beside their sources, a page at a time. The server keeps which are unticked.

function reviewList() {
  const list = html("div", { id: "review" });
  const error = html("p", { class: "error", role: "alert" });
  const showKept = ({ kept }) => ($("kept").textContent = `${count(kept)} new rows are ticked.`);

  function newRow({ index, pieces, lam, keep }) {
    const box = html("input", keep ? { type: "checkbox", checked: "" } : { type: "checkbox" });
    box.addEventListener("change", () => {
      const wanted = box.checked;
      save(`review/${index}`, { keep: wanted }).then(showKept, (refusal) => {
        box.checked = !wanted;
        box.parentNode.after(error);
        error.textContent = refusal.message;
      });
    });
    return html("label", {}, box, html("span", { dir: "auto" }, ...markedWords(pieces)), html("small", {}, `λ = ${lam}`));
  }

  async function open(page, scroll) {
    await saving;
    const reply = await call(`api/data/review?page=${page}`, keyed()).catch((refusal) => void (error.textContent = refusal.message));
    if (!reply) return list.append(error);
    const turn = (name, to) => Object.assign(button(name, () => open(to, true)), { disabled: to < 0 || to >= reply.pages });
    const sources = reply.sources.map((source) =>
      html("div", { class: "source" }, note(`Row ${count(source.row)}${source.label && ` · ${source.label}`}`), html("p", { dir: "auto" }, source.text), ...source.new.map(newRow)),
    );
    const pager = html("div", { class: "row" }, turn("Previous", page - 1), note(`Page ${page + 1} of ${reply.pages}`), turn("Next", page + 1));
    list.replaceChildren(...sources, ...(reply.pages > 1 ? [pager] : []));
    showKept(reply);
    if (scroll) list.scrollIntoView();
  }

  open(0);
  return list;
}
