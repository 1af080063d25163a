// Explore for a visitor's own model, whose opening data comes only with their key.

const ownKey = new URLSearchParams(location.hash.slice(1)).get("key") ?? "";
const waiting = html("p", { class: "muted", role: "status" }, "Placing your sentences on the sphere…");
$("explore").hidden = true;
$("explore").before(waiting);
const props = {
  opening: await call("api/explore/opening", { headers: { "X-Regvar-Key": ownKey.replace(/[^\w.-]/g, "") } }).catch((refusal) => {
    Object.assign(waiting, { className: "error", textContent: refusal.message });
    return new Promise(() => {}); // there is nothing to explore, so the scripts below never run
  }),
};
waiting.remove();
$("explore").hidden = false;
$("copy-link").textContent = "Copy private link";
for (const link of element.querySelectorAll('nav [href="augment"], nav [href="train"]')) link.hash = `key=${ownKey}`;
