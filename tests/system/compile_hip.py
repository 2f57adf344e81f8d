"""compile_hip.py LIBHIPRTC SOURCE ARCH OPTIONS...: compiles kernels as CuPy would, and leaves the assembly here.

It is a program of its own because hiprtc crashes on an architecture that it does not know.
"""

import ctypes
import sys
from pathlib import Path

hiprtc = ctypes.CDLL(sys.argv[1])
words = [*sys.argv[4:], "-fcuda-flush-denormals-to-zero", f"--offload-arch={sys.argv[3]}", "-save-temps"]
options = (ctypes.c_char_p * len(words))(*(word.encode() for word in words))
program, size = ctypes.c_void_p(), ctypes.c_size_t()
assert not hiprtc.hiprtcCreateProgram(ctypes.byref(program), Path(sys.argv[2]).read_bytes(), b"k.cu", 0, None, None)
status = hiprtc.hiprtcCompileProgram(program, len(words), options)
hiprtc.hiprtcGetProgramLogSize(program, ctypes.byref(size))
log = ctypes.create_string_buffer(size.value + 1)
hiprtc.hiprtcGetProgramLog(program, log)
print(log.value.decode())
sys.exit(status)
