// Wires the subgraphs of each While in an .air file that GE wrote, exactly as the portable backend does when it saves
// (see csrc/portable/io/air/save_fixups.h for why). It edits the encoded file, as CANN's API cannot rename a node.
#ifndef ESGEN_CANN_LOOPS_H_
#define ESGEN_CANN_LOOPS_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "esgen_error.h"

namespace esgen::loops {

// Field numbers of GE's ge_ir.proto.
enum : uint64_t { kName = 1, kModelGraph = 7, kGraphInput = 4, kGraphOutput = 5, kGraphOp = 6 };
enum : uint64_t { kType = 2, kInput = 5, kOpAttr = 10, kInputDesc = 33, kOutputDesc = 34, kSubgraphName = 35 };
enum : uint64_t { kDescAttr = 5, kMapValue = 2, kAttrInt = 3 };
constexpr std::string_view kParentIndex = "_parent_node_index";

struct Field {
  uint64_t number;
  std::string_view value;    // Without its length.
  std::string_view encoded;  // With its tag and length.
};

inline uint64_t ReadVarint(std::string_view &bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7Fu} << shift;
    if (byte < 0x80) return value;
  }
  Fail({"GE wrote a damaged file"});
}

inline std::vector<Field> Fields(std::string_view message) {
  std::vector<Field> fields;
  while (!message.empty()) {
    std::string_view rest = message;
    const uint64_t tag = ReadVarint(rest), wire_type = tag & 7;
    uint64_t size = wire_type == 2 ? ReadVarint(rest) : wire_type == 1 ? 8 : 4;
    if (std::string_view after = rest; wire_type == 0) {
      ReadVarint(after);
      size = rest.size() - after.size();
    }
    if (size > rest.size()) Fail({"GE wrote a damaged file"});
    fields.push_back({tag >> 3, rest.substr(0, size), message.substr(0, message.size() - rest.size() + size)});
    message = rest.substr(size);
  }
  return fields;
}

inline std::vector<std::string_view> All(std::string_view message, uint64_t number) {
  std::vector<std::string_view> values;
  for (const Field &field : Fields(message)) {
    if (field.number == number) values.push_back(field.value);
  }
  return values;
}

inline std::string_view One(std::string_view message, uint64_t number) {
  const std::vector<std::string_view> values = All(message, number);
  return values.empty() ? std::string_view() : values.back();
}

// The encoded value of an operator's attribute; empty if there is none.
inline std::string_view AttrOf(std::string_view op, std::string_view name) {
  for (const std::string_view entry : All(op, kOpAttr)) {
    if (One(entry, kName) == name) return One(entry, kMapValue);
  }
  return {};
}

inline std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes += static_cast<char>(value);
}

inline std::string Encode(uint64_t number, std::string_view value) {
  return Concatenate({Varint(number << 3 | 2), Varint(value.size()), value});
}

inline std::string IntValue(uint64_t value) { return Varint(kAttrInt << 3).append(Varint(value)); }

inline std::string Attr(uint64_t number, std::string_view name, std::string_view value) {
  return Encode(number, Encode(kName, name).append(Encode(kMapValue, value)));
}

struct Wiring {
  std::string prefix;
  bool is_body = false;
  std::set<std::string_view> renamed;

  // `name` is a node's name, with or without ":<output>".
  std::string Rename(const Field &name) const {
    const std::string_view node = name.number == kName ? name.value : name.value.substr(0, name.value.rfind(':'));
    return Encode(name.number, Concatenate({renamed.count(node) > 0 ? prefix.c_str() : "", name.value}));
  }
};

inline std::string WireOp(std::string_view op, const Wiring &wiring) {
  const std::string_view type = One(op, kType);
  std::string wired;
  uint64_t slot = 0;
  for (const Field &field : Fields(op)) {
    if (field.number == kName || field.number == kInput) {
      wired += wiring.Rename(field);
    } else if (field.number == kInputDesc && type == "NetOutput" && wiring.is_body) {
      wired += Encode(kInputDesc, Concatenate({field.value, Attr(kDescAttr, kParentIndex, IntValue(slot++))}));
    } else {
      wired += field.encoded;
    }
  }
  if (type == "Data") wired += Attr(kOpAttr, kParentIndex, AttrOf(op, "index"));
  return wired;
}

// A graph that is already wired, or that GE's own pass would refuse too, stays as it is.
inline std::string WireGraph(std::string_view graph, Wiring &wiring) {
  bool has_input = false;
  std::string spare_name = "unused_input";
  for (const std::string_view op : All(graph, kGraphOp)) {
    const std::string_view name = One(op, kName), type = One(op, kType);
    if (type == "Data" && (!AttrOf(op, kParentIndex).empty() || AttrOf(op, "index").empty())) return std::string(graph);
    has_input = has_input || type == "Data";
    if (type != "Variable" && type != "VariableV2" && type != "NetOutput") wiring.renamed.insert(name);
    if (name.rfind(spare_name, 0) == 0) spare_name = Concatenate({name, "_"});
  }
  if (!has_input && wiring.is_body) return std::string(graph);  // GE's own pass handles a body correctly.

  std::string wired;
  for (const Field &field : Fields(graph)) {
    if (field.number == kGraphOp) {
      wired += Encode(kGraphOp, WireOp(field.value, wiring));
    } else if (field.number == kGraphInput || field.number == kGraphOutput) {
      wired += wiring.Rename(field);
    } else {
      wired += field.encoded;
    }
  }
  if (has_input) return wired;
  // GE recognises a wired graph by its first input, so a condition that has none gets one.
  const std::string spare = Concatenate(
      {Encode(kName, wiring.prefix + spare_name), Encode(kType, "Data"), Encode(kInput, ""), Encode(kInputDesc, ""),
       Encode(kOutputDesc, ""), Attr(kOpAttr, "index", IntValue(0)), Attr(kOpAttr, kParentIndex, IntValue(0))});
  return wired += Encode(kGraphOp, spare);
}

// Returns the new content of the file, or an empty string if the model has no loop.
inline std::string Wire(std::string_view model) {
  std::map<std::string_view, Wiring> plan;
  for (const std::string_view graph : All(model, kModelGraph)) {
    for (const std::string_view op : All(graph, kGraphOp)) {
      const std::string_view type = One(op, kType);
      if (type != "While" && type != "_While" && type != "StatelessWhile") continue;
      bool is_body = false;
      for (const std::string_view subgraph : All(op, kSubgraphName)) {
        plan[subgraph] = {Concatenate({One(op, kName), "_", subgraph, "/"}), is_body, {}};
        is_body = true;
      }
    }
  }
  std::string wired;
  if (plan.empty()) return wired;
  for (const Field &field : Fields(model)) {
    const auto found = field.number == kModelGraph ? plan.find(One(field.value, kName)) : plan.end();
    wired += found == plan.end() ? field.encoded : Encode(kModelGraph, WireGraph(field.value, found->second));
  }
  return wired;
}

}  // namespace esgen::loops

#endif
