"""Writes the C boundary: for each function, what lies between the caller and the body."""

from .c_prototypes import NOTICE, for_its_abi, signature, value_type
from .kinds import HANDLER_TABLES
from .table import Chapter, Function, Parameter

# The standard sends these functions' errors to the handler of MPI_FILE_NULL.
ERRORS_OF_NO_FILE = ("File_open", "Register_datarep", "Register_datarep_c")


class Boundary:
    """One function's statements. A parameter `x` has its converted value in `x_`."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.conversions: list[str] = []  # these come first, so that checks can use any of them
        self.checks: list[str] = []
        self.arguments: list[str] = list(function.constants)
        self.handles_out: list[str] = []  # stored even if the body fails
        self.values_out: list[str] = []
        self.count_of_type: dict[str, str] = {}
        self.checked_with_buffer: set[str] = set()
        for buffer, count, datatype in function.typed_buffers:
            self.check_buffer(buffer, count.name, datatype.name)
        for parameter in sorted(function.parameters, key=lambda p: not p.has_handler):
            self.convert(parameter)
        self.arguments += [self.argument(p) for p in function.parameters if not p.for_form]
        if function.form:
            request = "" if function.form == "BLOCKING" else "(&request_)"
            self.arguments.append(f"COLL_{function.form}{request}")
        if "wide" in function.flags:
            self.arguments.append(str(function.large).lower())

    def check_buffer(self, buffer: Parameter, count: str, datatype: str) -> None:
        self.count_of_type[datatype] = count
        if buffer.checked:
            self.checks.append(f"REQUIRE(buffer_check({buffer.name}, {count}, {datatype}_, "
                               f'"{buffer.name}"));')
            self.checked_with_buffer |= {count, datatype}

    def convert(self, parameter: Parameter) -> None:
        name, check = parameter.name, parameter.kind.check
        if parameter.is_array:
            if parameter.length and parameter.checked:
                self.checks.append(f'REQUIRE(check_array({name}, {parameter.length}, "{name}"));')
            return
        if parameter.direction != "in" and parameter.checked:
            self.conversions.append(f'REQUIRE(check_pointer({name}, "{name}"));')
        if parameter.is_object:
            self.convert_handle(parameter)
        elif parameter.is_size_result:
            self.convert_size_result(parameter)
        if check and parameter.direction == "in" and parameter.checked \
                and name not in self.checked_with_buffer:
            value = f"{name}_" if parameter.is_object else name
            comm = "comm_, " if parameter.kind_name in ("dest", "source") else ""
            self.checks.append(f'REQUIRE({check}({comm}{value}, "{name}"));')

    def convert_handle(self, parameter: Parameter) -> None:
        name, kind = parameter.name, parameter.kind
        variable = f"struct {kind.structure} *{name}_"
        if parameter.direction != "in":
            store = f"*{name} = HANDLE_OF({kind.c_type}, {name}_, {kind.null});"
            self.handles_out.append(store if parameter.checked else f"if ({name}) {store}")
        if parameter.direction == "out":
            self.conversions.append(f"{variable} = NULL;")
            return
        value = name if parameter.direction == "in" else f"*{name}"
        self.conversions.append(f"{variable} = handle_find({kind.table}, HANDLE_BITS({value}));")
        if count := self.count_of_type.get(name):
            self.conversions.append(f"{name}_ = type_or_empty({name}_, {name}, {count});")
        if parameter.checked:
            found = f"{name}_"
            if parameter.kind_name == "hints":
                found += f" || {name} == {kind.null}"
            self.conversions.append(f'REQUIRE_HANDLE({found}, {kind.table}, {value}, "{name}");')

    def convert_size_result(self, parameter: Parameter) -> None:
        name, is_inout = parameter.name, parameter.direction == "inout"
        self.conversions.append(f"int64_t {name}_ = {f'*{name}' if is_inout else 0};")
        store = f"*{name} = {name}_;"
        if value_type(parameter, self.function) == "int":
            store = f"*{name} = narrow_or_undefined({name}_);"
        self.values_out.append(store if parameter.checked else f"if ({name}) {store}")

    def argument(self, parameter: Parameter) -> str:
        name = parameter.name
        if parameter.is_object and parameter.direction == "in":
            first = next(p for p in self.function.parameters if p.is_object)
            generic = "generic" in self.function.flags and parameter is first
            return f"(struct object *){name}_" if generic else f"{name}_"
        if parameter.is_object or parameter.is_size_result:
            is_optional = not parameter.checked and parameter.direction == "out"
            return f"{name} ? &{name}_ : NULL" if is_optional else f"&{name}_"
        if parameter.kind.family == "size" and parameter.is_array and parameter.direction == "in":
            return f"(struct counts){{{name}, sizeof *{name} == 8}}"
        return name

    def owner_of_errors(self) -> tuple[str, str]:
        """The table and the handle of the object whose handler is called; 0 for the default."""
        if self.function.name in ERRORS_OF_NO_FILE:
            return "OBJECT_FILE", "0"
        for parameter in self.function.parameters:
            if parameter.has_handler:
                name = parameter.name
                value = name if parameter.direction == "in" else f"{name} ? *{name} : 0"
                return parameter.kind.table, value
        return "OBJECT_FILE" if self.function.name.startswith("File_") else "OBJECT_COMM", "0"

    def failure(self) -> str:
        """The statement that ends a failed call."""
        if "no_handler" in self.function.flags:
            return "return boundary_leave(error_);"
        kinds = {(p.direction, p.kind.table): p.name for p in self.function.parameters}
        for made in HANDLER_TABLES:
            if ("out", made) in kinds and (handler := kinds.get(("in", "OBJECT_ERRHANDLER"))):
                return (f"return boundary_fail_unmade({made}, HANDLE_BITS({handler}), "
                        f'"MPI_{self.function.name}", error_);')
        table, value = self.owner_of_errors()
        return (f'return boundary_fail({table}, HANDLE_BITS({value}), "MPI_{self.function.name}", '
                "error_);")

    def statements(self) -> list[str]:
        function = self.function
        call = f"{function.body}({', '.join(self.arguments)})"
        if "returns" in function.flags:
            arguments = ", ".join(parameter.name for parameter in function.parameters)
            return [f"return ({function.flags['returns']}){function.body}({arguments});"]
        record = [] if "immediate" in function.flags else [f'RECORD_CALL("MPI_{function.name}");']
        return ["int error_;", f'boundary_enter("MPI_{function.name}");', *record,
                *self.conversions, *self.checks,
                f"error_ = {call};", *self.handles_out, "REQUIRE(error_);", *self.values_out,
                "return boundary_leave(MPI_SUCCESS);", "failed:", self.failure()]


def definition(function: Function) -> list[str]:
    body = [f"    {statement}" for statement in Boundary(function).statements()]
    alias = f'{signature(function, "MPI")} __attribute__((weak, alias("PMPI_{function.name}")));'
    general = []
    if "short" in function.flags:
        general = ["", f'static NOINLINE {signature(function, "general")}', "{", *body, "}"]
        arguments = ", ".join(parameter.name for parameter in function.parameters)
        body = [f'    if (likely(short_{function.flags["short"]}({arguments})))',
                "        return MPI_SUCCESS;", f"    return general_{function.name}({arguments});"]
    return for_its_abi(function,
                       [*general, "", signature(function, "PMPI"), "{", *body, "}", alias])


def source(chapter: Chapter) -> str:
    lines = [NOTICE, '#include "bindings/boundary.h"']
    lines += [f'#include "{header}"' for header in chapter.includes]
    for function in chapter.functions:
        lines += definition(function)
    return "\n".join(lines) + "\n"
