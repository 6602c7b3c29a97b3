// CANN's `+ - * /` call these four, and its base library has weak versions of them that only fail. Linked into a
// program, this file makes the linker keep the library that has the real ones.
struct EsCTensorHolder;

extern "C" {
EsCTensorHolder *EsAdd(EsCTensorHolder *, EsCTensorHolder *);
EsCTensorHolder *EsSub(EsCTensorHolder *, EsCTensorHolder *);
EsCTensorHolder *EsMul(EsCTensorHolder *, EsCTensorHolder *);
EsCTensorHolder *EsDiv(EsCTensorHolder *, EsCTensorHolder *);
}

// A constructor, so that it outlives --gc-sections and link-time optimisation.
[[gnu::constructor]] static void KeepArithmetic() {
  __asm__ volatile("" ::"r"(EsAdd), "r"(EsSub), "r"(EsMul), "r"(EsDiv));
}
