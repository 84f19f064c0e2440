"""Writes libmpifort's wrappers: C functions that Fortran calls as its own procedures."""

import re

from .c_prototypes import NOTICE, value_type
from .fortran_routines import Argument, Routine

# Calls that need more than converted arguments. The callees are in bindings/fortran/wrappers.h.
CALLEES = {
    r"Init": "MPI_Init(NULL, NULL{rest})",
    r"Init_thread": "MPI_Init_thread(NULL, NULL{rest})",
    r"Info_create_env": "MPI_Info_create_env(0, NULL{rest})",
    r"\w+_set_attr|Attr_put": "MPIR_Fortran_set_attr({site}{rest})",
    r"\w+_get_attr|Attr_get": "MPIR_Fortran_get_attr({site}{rest})",
    r"\w+_create_keyval|Keyval_create": "MPIR_Fortran_create_keyval({site}{rest})",
    r"Grequest_start|Register_datarep(_c)?|Comm_spawn(_multiple)?": "fortran_{lower}({all})",
}
ATTRIBUTE_OWNERS = {"Type": "OBJECT_DATATYPE", "Win": "OBJECT_WIN"}
# These take a buffer for its address, or for its first element.
ADDRESS_ONLY = re.compile(r"Get_address|Free_mem|Win_detach|Fetch_and_op|Compare_and_swap|.*_end")


def c_parameter(argument: Argument) -> str:
    is_number = argument.role in ("integer", "logical", "index", "state")
    c_type = argument.c_type if is_number else {"handle": "int", "string": "char"}.get(
        argument.role, "void")
    return f"{c_type} *{argument.name}"


def define(name: str, result: str, parameters: list[str], body: list[str]) -> list[str]:
    return ["", f"static {result or 'void'} {name}({', '.join(parameters) or 'void'})", "{",
            *(f"    {statement}" for statement in body), "}"]


class Wrapper:
    """The statements of a wrapper that gets plain addresses. `x_` is the C form of `x`.
    An argument goes through the method `pass_ROLE`, if its role has one."""

    def __init__(self, routine: Routine, is_f08: bool) -> None:
        self.routine = routine
        self.is_f08 = is_f08
        self.by_name = {argument.name: argument for argument in routine.arguments}
        self.before: list[str] = []
        self.after: list[str] = []
        self.values = [getattr(self, f"pass_{a.role}", self.pass_plainly)(a)
                       for a in routine.arguments]

    def pass_plainly(self, argument: Argument) -> str:
        is_value = (argument.role in ("integer", "logical", "handle", "state")
                    and argument.is_input and not argument.parameter.is_array)
        return f"*{argument.name}" if is_value else argument.name

    def pass_choice(self, argument: Argument) -> str:
        if "attach" in self.routine.name and argument.name == "buffer":
            return f"attached_buffer({argument.name})"
        return f"{'collective_' if self.routine.function.form else ''}buffer_of({argument.name})"

    def pass_or_translate_sentinel(self, argument: Argument) -> str:
        return f"{argument.role}_of({argument.name})"

    pass_status = pass_statuses = pass_weights = pass_errcodes = pass_or_translate_sentinel

    def pass_strings(self, argument: Argument) -> str:
        return f"(struct strings){{{argument.name}, {argument.name}_length}}"

    def pass_detached(self, argument: Argument) -> str:
        """Only mpi_f08 has a type that can hold the address."""
        if self.is_f08:
            self.after.append(f"name_detached_buffer({argument.name});")
            return argument.name
        self.before.append(f"(void){argument.name};")
        return "&(void *){NULL}"

    def pass_state(self, argument: Argument) -> str:
        by_reference = self.routine.name == "Grequest_start"
        return argument.name if by_reference else self.pass_plainly(argument)

    def pass_handle(self, argument: Argument) -> str:
        name = argument.name
        if argument.c_type != "MPI_File":
            return self.pass_plainly(argument)
        if argument.is_input:
            return f"file_of(*{name})"
        self.before.append(f"MPI_File {name}_ = file_of(*{name});")
        self.after.append(f"*{name} = (int)(uintptr_t){name}_;")
        return f"&{name}_"

    def pass_index(self, argument: Argument) -> str:
        """A call that fails may leave its results alone, and then none is renumbered."""
        is_array = argument.parameter.is_array
        count = "*outcount" if is_array else "1"
        self.before.append(f"*{'outcount' if is_array else argument.name} = MPI_UNDEFINED;")
        self.after.append(f"count_from_one({argument.name}, {count});")
        return argument.name

    def pass_integer(self, argument: Argument) -> str:
        name, parameter = argument.name, argument.parameter
        if name in ("buflen", "pset_len"):  # C counts the terminator
            self.before.append(f"int {name}_ = length_in_c(*{name});")
            found = " && *flag" if "flag" in self.by_name else ""
            self.after.append(f"if (!error_{found}) *{name} = {name}_ - 1;")
            return f"&{name}_"
        if argument.is_input or argument.c_type == value_type(parameter, self.routine.function):
            if parameter.is_array and self.routine.is_narrow and parameter.kind_name == "aint":
                self.before.append(f"OWNED MPI_Aint *{name}_ = widened({name}, *count);")
                return f"{name}_"
            return self.pass_plainly(argument)
        self.before.append(f"MPI_Aint {name}_ = 0;")
        self.after.append(f"*{name} = (int){name}_;")
        return f"&{name}_"

    def pass_string(self, argument: Argument) -> str:
        name = argument.name
        if argument.is_input:
            trim = "stripped" if self.routine.name.startswith(("Info", "Comm_spawn")) else "trimmed"
            self.before.append(f"OWNED char *{name}_ = {trim}({name}, {name}_length);")
            return f"{name}_"
        conditions = ["!error_", *(f"*{n}" for n in ("flag", "buflen", "pset_len")
                                   if n in self.by_name)]
        self.before.append(f'char {name}_[MPI_MAX_LIBRARY_VERSION_STRING]; *{name}_ = 0;')
        self.after.insert(0, f"if ({' && '.join(conditions)}) pad({name}, {name}_length, {name}_);")
        return f"{name}_"

    def call(self) -> str:
        routine = self.routine
        template = next((text for pattern, text in CALLEES.items()
                         if re.fullmatch(pattern, routine.name)), "MPI_{name}({all})")
        kind = ATTRIBUTE_OWNERS.get(routine.name.split("_")[0], "OBJECT_COMM")
        return template.format(
            name=routine.name, lower=routine.name.lower(), all=", ".join(self.values),
            rest="".join(f", {value}" for value in self.values),
            site=f'"MPI_{routine.name}", {kind}, {str(routine.is_narrow).lower()}')

    def statements(self) -> list[str]:
        if not self.routine.has_ierror:
            return [f"{'return ' if self.routine.result else ''}{self.call()};"]
        return [*self.before, f"int error_ = {self.call()};", *self.after,
                "if (ierror) *ierror = error_;"]


def trailing(routine: Routine) -> list[tuple[str, str]]:
    """What follows the table's parameters: ierror, and the hidden length of each string."""
    return [("int *", "ierror")] * routine.has_ierror + [
        ("size_t ", f"{a.name}_length") for a in routine.arguments if a.role.startswith("string")]


def parameters(routine: Routine, has_descriptors: bool = False) -> list[str]:
    return [f"const struct descriptor *{a.name}" if has_descriptors and a.role == "choice"
            else c_parameter(a) for a in routine.arguments] + [
                c_type + name for c_type, name in trailing(routine)]


def section_statements(routine: Routine) -> list[str]:
    """mpi_f08 passes array sections as they are. A call that is over when it returns gets a
    contiguous copy, and any other a datatype that describes the section."""
    arguments, name = routine.arguments, routine.generic
    values = {argument.name: argument.name for argument in arguments}
    outlives = "attach" in name or name.endswith("_begin") or any(
        argument.name in ("request", "win") for argument in arguments)
    owner = next((f"{a.parameter.kind.table}, *{a.name}" for a in arguments
                  if a.parameter.has_handler), "OBJECT_COMM, 0")
    site = f'(struct site){{"MPI_{name}", {owner}, ierror}}'
    before, after = [], []
    for buffer in routine.choices:
        x, following = buffer.name, arguments[arguments.index(buffer) + 1:][:2]
        is_typed = ([a.parameter.kind_name for a in following] == ["count", "datatype"]
                    and (not routine.function.form or "bcast" in name.lower()))
        values[x] = f"{x}->base"
        if ADDRESS_ONLY.fullmatch(name):
            continue
        if not outlives:
            values[x] = f"{x}_"
            before.append(f"void *{x}_ = section_borrow({x});")
            after.append(f"section_return({x}, {x}_, {str(not buffer.is_input).lower()});")
        elif is_typed:
            count, datatype = following
            values[count.name] = f"{x}_ ? &({count.c_type}){{1}} : {count.name}"
            values[datatype.name] = f"{x}_ ? &{x}_ : {datatype.name}"
            before += [f"OWNED_TYPE MPI_Datatype {x}_ = 0;",
                       f"if (!is_contiguous({x}) && !section_describe({x}, *{count.name}, "
                       f"*{datatype.name}, &{x}_, {site})) return;"]
        else:
            before.append(f"if (!is_contiguous({x})) {{ section_refuse({site}); return; }}")
    passed = [*values.values(), *(extra for _, extra in trailing(routine))]
    return [*before, f"{routine.name}({', '.join(passed)});", *after]


def definitions(routine: Routine) -> list[str]:
    name, specific = routine.name, routine.specific
    plain = Wrapper(routine, routine.is_large).statements()
    lines = define(name, routine.result, parameters(routine), plain)
    if not routine.is_large:
        lines.append(f'EXPORT_PROCEDURE({name}, "{name.lower()}");')
    if routine.has_cptr_form:
        lines.append(f'EXPORT_PROCEDURE({name}, "{name.lower()}_cptr");')
    if routine.is_narrow:
        return lines
    if routine.choices:
        lines += define(specific, "", parameters(routine, True), section_statements(routine))
    elif (modern := Wrapper(routine, True).statements()) != plain:
        lines += define(specific, "", parameters(routine), modern)
    else:
        specific = name
    if routine.is_large:  # MPICH 4 marks these with a suffix
        older = routine.specific.lower().replace("_c_f08", "_f08") + "_large"
        lines.append(f'EXPORT_SPECIFIC({specific}, "{older}");')
    return [*lines, f'EXPORT_SPECIFIC({specific}, "{routine.specific.lower()}");']


def source(routines: list[Routine]) -> str:
    lines = [NOTICE, '#include "bindings/fortran/wrappers.h"']
    for routine in routines:
        lines += definitions(routine)
    return "\n".join(lines) + "\n"
