AC_INIT([Tern], [0.1.0], [], [tern])
dnl Autoconf tidies up with `rm -f core ...`, which would fail on our folder of that name.
rm ()
{
  test "$1 $2" = "-f core" && shift 2 && set -- -f "$@"
  command rm "$@"
}
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_CHECK_PROGS([WRAPPED_CXX], [$CXX g++ clang++], [c++])
AM_PROG_AR
LT_INIT([disable-static])
dnl A release tarball holds the generated sources, so it builds without Python.
AM_PATH_PYTHON([3.9], [], [:])

PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.1])
PKG_CHECK_MODULES([VERBS], [libibverbs librdmacm])
dnl Only PMIx's headers are needed: the library is loaded when a launcher speaks it.
PKG_CHECK_MODULES([PMIX], [pmix], [AC_DEFINE([HAVE_PMIX], [1], [PMIx's headers are present.])],
  [AC_MSG_WARN([without PMIx's headers, srun --mpi=pmix cannot start programs])])
AC_SEARCH_LIBS([dlopen], [dl])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
PKG_CHECK_MODULES([URING], [liburing >= 2.2], [have_uring=yes], [have_uring=no])
AM_CONDITIONAL([HAVE_URING], [test "$have_uring" = yes])

AC_ARG_ENABLE([standard-abi],
  [AS_HELP_STRING([--disable-standard-abi], [do not build libmpi_abi.so.1])])
AM_CONDITIONAL([STANDARD_ABI], [test "$enable_standard_abi" != no])

dnl The bindings for other languages are built where their compiler is found.
AC_ARG_VAR([FC], [Fortran compiler: gfortran 10 or later])
AC_ARG_VAR([FCFLAGS], [Fortran compiler flags])
AC_ARG_ENABLE([fortran], [AS_HELP_STRING([--disable-fortran], [do not build libmpifort.so.12])])
AS_IF([test "$enable_fortran" = no], [FC=], [AC_CHECK_TOOL([FC], [gfortran])])
AS_IF([test "$enable_fortran$FC" = yes], [AC_MSG_ERROR([--enable-fortran needs gfortran])])
AM_CONDITIONAL([FORTRAN], [test -n "$FC"])

AC_ARG_VAR([FPC], [Free Pascal compiler])
AC_ARG_ENABLE([pascal], [AS_HELP_STRING([--disable-pascal], [do not install the Pascal unit])])
AS_IF([test "$enable_pascal" = no], [FPC=], [AC_CHECK_TOOL([FPC], [fpc])])
AS_IF([test "$enable_pascal$FPC" = yes], [AC_MSG_ERROR([--enable-pascal needs fpc])])
AM_CONDITIONAL([PASCAL], [test -n "$FPC"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
