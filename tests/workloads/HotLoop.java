// Spends its time in one compiled method, for the given number of CPU milliseconds.
import java.lang.management.ManagementFactory;

public class HotLoop {
  static long value = 1;

  static void hotLoop() {
    for (int round = 0; round < 100000; round++) {
      value = (value * 31 + round) ^ (value >>> 7);
    }
  }

  public static void main(String[] arguments) {
    final var threads = ManagementFactory.getThreadMXBean();
    final long end = threads.getCurrentThreadCpuTime() + 1000000 * Long.parseLong(arguments[0]);
    while (threads.getCurrentThreadCpuTime() < end) hotLoop();
  }
}
