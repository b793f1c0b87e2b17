"use strict";
const PAGE = 50;
const byId = (id) => document.getElementById(id);
const pools = JSON.parse(byId("data").textContent);
const ENTITIES = { "&lt;": "<", "&gt;": ">", "&#34;": '"', "&#39;": "'", "&amp;": "&" };
let matching = [];

function textOf(pool) {
  const plain = () => pool.html.replace(/<[^>]*>/g, "").replace(/&(lt|gt|amp|#34|#39);/g, (name) => ENTITIES[name]);
  return (pool.text ??= `${pool.id} ${plain()}`.toLowerCase());
}

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function rowOf(pool) {
  const row = element("details", "row");
  const chips = pool.kinds.map((kind) => element("span", "chip", kind));
  row.appendChild(element("summary", "")).append(element("b", "", pool.id), element("span", "line", pool.line), ...chips);
  // The markup was escaped when the page was made.
  row.addEventListener("toggle", () => row.insertAdjacentHTML("beforeend", pool.html), { once: true });
  return row;
}

function showMore() {
  const shown = byId("list").childElementCount;
  byId("list").append(...matching.slice(shown, shown + PAGE).map(rowOf));
  byId("more").hidden = shown + PAGE >= matching.length;
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const kind = byId("kind").value, domain = byId("domain").value;
  matching = pools.filter(
    (pool) =>
      (!kind || pool.kinds.includes(kind)) &&
      (!domain || pool.domain === domain) &&
      words.every((word) => textOf(pool).includes(word)),
  );
  byId("count").textContent = `${matching.length} of ${pools.length}`;
  byId("list").replaceChildren();
  showMore();
  if (matching.length) byId("list").firstChild.open = true;
}

for (const id of ["search", "kind", "domain"]) byId(id).addEventListener("input", filter);
byId("more").addEventListener("click", showMore);
byId("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
filter();
