cimport cython


@cython.locals(a=double[7], b=double[7])
cpdef tuple compose(a_T_b, b_T_c)

@cython.locals(a=double[7])
cpdef tuple invert(a_T_b)

@cython.locals(a=double[7], b=double[7], c=double[7], i=int, dot=double, norm=double)
cpdef tuple blend(first, second, double share)
