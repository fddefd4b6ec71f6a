// Spends the given number of CPU milliseconds in compiled methods that call each other. Each keeps a value across its
// call, for which the compiler takes the frame pointer's register unless it is told not to.
import java.lang.management.ManagementFactory;

public class NestedCalls {
  static long descend(long value, int depth) {
    if (depth == 0) {
      for (int round = 0; round < 2000; round++) value = (value * 31 + round) ^ (value >>> 7);
      return value;
    }
    return descend(value * 3 + 1, depth - 1) ^ value;
  }

  public static void main(String[] arguments) {
    final var threads = ManagementFactory.getThreadMXBean();
    final long end = threads.getCurrentThreadCpuTime() + 1000000 * Long.parseLong(arguments[0]);
    long value = 1;
    while (threads.getCurrentThreadCpuTime() < end) {
      for (int round = 0; round < 100; round++) value += descend(value, 8);
    }
    System.exit(value == 0 ? 1 : 0);
  }
}
