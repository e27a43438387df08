# Read after CmdStan's makefile. Builds $(PROGRAM), which lies in a copy of stan/, on the C++ primitives.
FAST := $(dir $(PROGRAM))fast

$(FAST)/kernels.o: $(FAST)/kernels.cpp
	$(CXX) -std=c++17 -O3 -fPIC -fno-math-errno -ffp-contract=fast $(VECTOR_FLAGS) -c $< -o $@

$(PROGRAM): $(FAST)/kernels.o
$(PROGRAM): LDLIBS += $(FAST)/kernels.o
