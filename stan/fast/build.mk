# Read after CmdStan's makefile. Links $(PROGRAM) with the objects $(KERNELS), which lie in a copy of this folder.

# CmdStan's flags come first, because they choose the standard library that both sides must share.
$(KERNELS):
	$(CXX) $(CXXFLAGS) -O3 -fPIE -fno-lto -fno-math-errno -ffp-contract=fast $(VECTOR_FLAGS) -c $(@:.o=.cpp) -o $@

$(PROGRAM): LDLIBS += $(KERNELS)
# Outside the kernels, level 3 takes longer to compile than level 2 and runs no faster.
$(PROGRAM): CXXFLAGS_PROGRAM += -O$(patsubst 3,2,$(O))
