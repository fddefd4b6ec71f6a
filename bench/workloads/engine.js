// Runs varied parts of the JavaScript engine for the given number of CPU seconds.
const microseconds = Number(process.argv[2]) * 1e6;

function tree(depth) {
  return depth === 0 ? { label: `leaf-${Math.random()}` } : { children: [tree(depth - 1), tree(depth - 1)] };
}

for (let round = 0; process.cpuUsage().user < microseconds; round++) {
  const copy = structuredClone(JSON.parse(JSON.stringify(tree(10))));
  const labels = JSON.stringify(copy).match(/leaf-[\d.]+/g);
  new Function('labels', `return new Set(labels.map((label) => label.slice(${round % 997}))).size`)(labels.sort());
}
