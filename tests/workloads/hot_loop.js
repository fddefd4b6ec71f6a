// Spends its time in one compiled function, for the given number of CPU milliseconds.
function hotLoop(value) {
  for (let round = 0; round < 100000; round++) {
    value = (Math.imul(value, 31) + round) ^ (value >>> 7);
  }
  return value;
}

let value = 1;
const start = process.cpuUsage();
while (process.cpuUsage(start).user < 1000 * Number(process.argv[2])) {
  for (let call = 0; call < 20; call++) value = hotLoop(value);
}
