# Read after CmdStan's makefile. Builds $(PROGRAM), which lies beside a copy of this folder, on the C++ primitives.
FAST := $(dir $(PROGRAM))fast
# Threads within a chain, where the compiler has them.
OPENMP := $(shell echo 'int main() {}' | $(CXX) -fopenmp -x c++ - -o $(FAST)/probe 2>/dev/null && echo -fopenmp)

# All programs share the object $(KERNELS). It is moved into place whole, because two may be built at once.
$(KERNELS):
	$(CXX) -std=c++17 -O3 -fPIE $(OPENMP) -fno-math-errno -ffp-contract=fast $(VECTOR_FLAGS) -c $(FAST)/kernels.cpp -o $(FAST)/kernels.o
	mv $(FAST)/kernels.o $@

$(PROGRAM): $(KERNELS)
$(PROGRAM): LDLIBS += $(KERNELS) $(OPENMP)
