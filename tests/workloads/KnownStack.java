// Runs one stack that passes through C and back, for the given number of rounds. Once it is warm, it writes that stack
// to a file as the VM itself sees it, innermost first. A second thread sleeps all the while.
//
// Usage: KnownStack LIBRARY FILE ROUNDS
import java.nio.file.Files;
import java.nio.file.Path;

public class KnownStack {
  interface Shape {
    long area(long value);
  }

  static class Square implements Shape {
    public long area(long value) {
      return throughC(value) + 1;
    }
  }

  static StackTraceElement[] seen;
  static boolean looks;
  static volatile long sink;

  static native long throughC(long value);

  // The loop has no counter, so compilers keep a safepoint in it. Its line is also the one that the VM reports.
  static long hot(long value) {
    if (looks) seen = Thread.currentThread().getStackTrace(); while ((value & 0x3ff) != 0) value = value * 5 + 1;
    return value;
  }

  static long inner(long value) {
    return hot(value) ^ value;
  }

  static long fromC(long value) {
    return inner(value) + 3;
  }

  static void work(Shape shape, int times) {
    for (int time = 0; time < times; time++) {
      sink += shape.area(1);
    }
  }

  static void threeQuarters(Shape shape) {
    work(shape, 75);
  }

  static void oneQuarter(Shape shape) {
    work(shape, 25);
  }

  static void sleeper() {
    try {
      Thread.sleep(Long.MAX_VALUE);
    } catch (InterruptedException interruption) {
      throw new IllegalStateException(interruption);
    }
  }

  static void writeSeen(String file) throws Exception {
    final StringBuilder text = new StringBuilder();
    for (int index = 1; index < seen.length; index++) {
      text.append(seen[index].getClassName()).append('.').append(seen[index].getMethodName()).append(' ');
      text.append(seen[index].getFileName()).append(':').append(Math.max(0, seen[index].getLineNumber())).append('\n');
    }
    Files.move(Files.writeString(Path.of(file.concat(".part")), text), Path.of(file));
  }

  public static void main(String[] arguments) throws Exception {
    System.load(arguments[0]);
    final Thread thread = new Thread(KnownStack::sleeper);
    thread.setDaemon(true);
    thread.start();

    final Shape shape = new Square();
    final long rounds = Long.parseLong(arguments[2]);
    for (long round = 0; round < rounds; round++) {
      oneQuarter(shape);
      looks = round == 0;
      threeQuarters(shape);
      looks = false;
      if (round == 200) writeSeen(arguments[1]);
    }
  }
}
