# Read after CmdStan's makefile. Builds $(PROGRAM), which lies beside a copy of this folder, on the C++ primitives.
FAST := $(dir $(PROGRAM))fast

# All programs share the object $(KERNELS). It is moved into place whole, because two may be built at once.
$(KERNELS):
	$(CXX) -std=c++17 -O3 -fPIE -fno-math-errno -ffp-contract=fast $(VECTOR_FLAGS) -c $(FAST)/kernels.cpp -o $(FAST)/kernels.o
	mv $(FAST)/kernels.o $@

$(PROGRAM): $(KERNELS)
$(PROGRAM): LDLIBS += $(KERNELS)
