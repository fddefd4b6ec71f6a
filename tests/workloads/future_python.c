// Has the symbols of a CPython whose version scorch does not know.

const unsigned long Py_Version = 0x036300f0;
char _PyRuntime[1024] = "xdebugpy";

__attribute__((noinline)) int _PyEval_EvalFrameDefault(void) {
  volatile int count = 0;
  while (count < 50000000)
    ++count;
  return count;
}

int main(void) {
  return _PyEval_EvalFrameDefault() == 0;
}
