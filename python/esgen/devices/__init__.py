"""Where graphs run: a session, and the CPU behind it. The NPU is `esgen.npu`."""
