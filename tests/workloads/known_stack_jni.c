// The native method of KnownStack.java, which calls back into Java.
#include <jni.h>

__attribute__((noipa)) static jlong calls_back(JNIEnv* env, jclass class, jlong value) {
  static jmethodID method;
  if (method == NULL) method = (*env)->GetStaticMethodID(env, class, "fromC", "(J)J");
  return (*env)->CallStaticLongMethod(env, class, method, value) + 1;
}

JNIEXPORT jlong JNICALL Java_KnownStack_throughC(JNIEnv* env, jclass class, jlong value) {
  return calls_back(env, class, value) + 1;
}
