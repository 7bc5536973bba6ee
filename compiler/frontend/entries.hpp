// The kernels in a parsed translation unit: the instances of `kiln::detail::kernel_entry`.
#pragma once

#include <job/argument_map.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clang {
class ASTContext;
class CXXRecordDecl;
class FunctionDecl;
} // namespace clang

namespace kiln::compiler {

/// Whether `record`, which may be null, is `kiln::<name>` or an instance of it.
bool is_kiln_class(const clang::CXXRecordDecl* record, std::string_view name);

/// The instances of the function template `kiln::detail::<name>` that have a body.
std::vector<clang::FunctionDecl*> detail_instances(clang::ASTContext& ast, std::string_view name);

/// The functor as users would name it.
std::string functor_name(const clang::FunctionDecl& entry);

/// Lays out the functor and arguments of `entry`. Empty after reporting what cannot go to a device.
std::optional<ArgumentMap> map_arguments(const clang::FunctionDecl& entry, std::string_view kernel_name);

} // namespace kiln::compiler
