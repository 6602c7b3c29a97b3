// The portable graph's types, as far as the public classes need to name them.
#ifndef ESGEN_FWD_H_
#define ESGEN_FWD_H_

namespace esgen {

class Graph;
class Node;
struct Attr;
struct TensorDesc;
struct Access;  // The implementation's way into the public classes.

}  // namespace esgen

// Gives a method of a struct that C can name a link name of its own, apart from CANN's.
#define ESGEN_METHOD __attribute__((abi_tag("esgen"), visibility("default")))

#endif
