neutral_sources += \
	core/datatype/slice.c \
	core/datatype/cursor.c \
	core/datatype/layout.c core/datatype/layout.h \
	core/datatype/op_loops.c core/datatype/op_loops.h

abi_sources += \
	core/datatype/arrays.c \
	core/datatype/buffer.c \
	core/datatype/builder.c core/datatype/builder.h \
	core/datatype/constructors.c \
	core/datatype/datatype.h \
	core/datatype/derived.h \
	core/datatype/external32.c core/datatype/external32.h \
	core/datatype/fortran_kinds.c \
	core/datatype/inquiry.c \
	core/datatype/op.c core/datatype/op.h \
	core/datatype/rebuild.c \
	core/datatype/pack.c core/datatype/pack.h \
	core/datatype/predefined.c \
	core/datatype/serialize.c core/datatype/serialize.h
