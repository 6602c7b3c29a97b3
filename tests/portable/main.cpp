#include "check.h"

std::map<std::string, void (*)()> &Cases() {
  static std::map<std::string, void (*)()> cases;
  return cases;
}

int main(int argc, char **argv) {
  if (argc > 1) {
    Cases().at(argv[1])();
    return 0;
  }
  for (const auto &entry : Cases()) entry.second();
  std::printf("ran %zu cases\n", Cases().size());
}
