#include "frontend/entries.hpp"

#include <job/abi.hpp>

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/core.h>
#include <llvm/Support/Path.h>

#include <span>

namespace kiln::compiler {
namespace {

template <class Declaration>
Declaration* find_member(clang::ASTContext& ast, const clang::DeclContext* scope, std::string_view name) {
  return scope ? scope->lookup(&ast.Idents.get(name)).find_first<Declaration>() : nullptr;
}

/// The `T` of `Span<T>` or `Array<T>`.
clang::QualType element_of(const clang::CXXRecordDecl& record) {
  return llvm::cast<clang::ClassTemplateSpecializationDecl>(record).getTemplateArgs()[0].getAsType();
}

clang::QualType passed_type(const clang::ParmVarDecl& parameter) {
  return parameter.getType().getNonReferenceType().getCanonicalType().getUnqualifiedType();
}

std::string spell(const clang::ASTContext& ast, clang::QualType type) {
  return type.getAsString(ast.getPrintingPolicy());
}

class ArgumentMapper {
public:
  ArgumentMapper(const clang::FunctionDecl& entry, std::string_view kernel_name)
      : entry_(entry), kernel_name_(kernel_name), ast_(entry.getASTContext()) {}

  std::optional<ArgumentMap> run() {
    for (const clang::ParmVarDecl* parameter : entry_.parameters())
      if (!add_parameter(passed_type(*parameter), parameter->getFunctionScopeIndex()))
        break;
    return is_valid_ ? std::optional(std::move(map_)) : std::nullopt;
  }

private:
  struct Place {
    std::string path;
    std::uint32_t offset = 0;
    clang::SourceLocation location;
  };

  bool add_parameter(clang::QualType type, unsigned position) {
    const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (position == 0 && record && record->isEmpty()) {
      map_.functor = {.kind = Kind::aggregate, .size = 0, .alignment = layout_of(type).alignment};
      return true;
    }
    const Type described = describe(type);
    const std::uint64_t offset =
        llvm::alignTo(map_.size, std::clamp(described.value.alignment, 1U, abi::argument_alignment));
    const Place place{.path = position == 0 ? "functor" : fmt::format("argument {}", position),
                      .offset = static_cast<std::uint32_t>(offset),
                      .location = entry_.getPointOfInstantiation()};
    if (offset + ast_.getTypeSizeInChars(type).getQuantity() > abi::max_argument_bytes) {
      reject(place, fmt::format("takes the arguments past the limit of {} bytes; pass a kiln::Array",
                                abi::max_argument_bytes));
      return false;
    }
    map_.size = place.offset + described.value.size;
    if (position == 0)
      map_.functor = described.value;
    else
      map_.parameters.push_back({.spelling = spell(ast_, type), .type = described, .offset = place.offset});
    add_value(type, place);
    return true;
  }

  static Kind kind_of(clang::QualType type) {
    if (const auto* enumeration = type->getAsEnumDecl())
      return kind_of(enumeration->getIntegerType());
    if (type->isBooleanType())
      return Kind::boolean;
    if (type->isIntegerType())
      return type->isSignedIntegerType() ? Kind::signed_integer : Kind::unsigned_integer;
    if (type->isRealFloatingType())
      return Kind::floating_point;
    if (type->isPointerType() || type->isNullPtrType())
      return Kind::pointer;
    return is_kiln_class(type->getAsCXXRecordDecl(), "Span") ? Kind::span : Kind::aggregate;
  }

  [[nodiscard]] Layout layout_of(clang::QualType type) const {
    if (type->isIncompleteType() || type->isFunctionType())
      return {};
    const clang::TypeInfoChars info = ast_.getTypeInfoInChars(type);
    return {.kind = kind_of(type),
            .size = static_cast<std::uint32_t>(info.Width.getQuantity()),
            .alignment = static_cast<std::uint32_t>(info.Align.getQuantity())};
  }

  [[nodiscard]] Type describe(clang::QualType type) const {
    const Layout value = layout_of(type);
    const clang::QualType element =
        value.kind == Kind::span ? element_of(*type->getAsCXXRecordDecl()) : type->getPointeeType();
    if (element.isNull() || value.kind == Kind::aggregate)
      return {.value = value};
    return {.value = value,
            .element = layout_of(element),
            .read_only = ast_.getBaseElementType(element).isConstQualified()};
  }

  void add_value(clang::QualType type, const Place& place, std::uint32_t count = 1) {
    if (type->isReferenceType())
      reject(place, "is a reference to host memory; store the value, or a kiln::Span");
    else if (type->isFunctionPointerType() || type->isMemberFunctionPointerType())
      reject(place, "is a pointer to a host function; use a functor or a lambda");
    else if (const clang::ConstantArrayType* array = ast_.getAsConstantArrayType(type))
      add_elements(*array, place);
    else if (const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
             record && kind_of(type) != Kind::span)
      add_record(*record, place);
    else
      map_.fields.push_back(
          {.path = place.path, .type = describe(type), .offset = place.offset, .count = count});
  }

  void add_elements(const clang::ConstantArrayType& array, const Place& place) {
    const clang::QualType element = ast_.getBaseElementType(&array);
    const auto count = static_cast<std::uint32_t>(ast_.getConstantArrayElementCount(&array));
    if (!element->isRecordType()) {
      add_value(element, place, count);
      return;
    }
    const std::uint32_t stride = layout_of(element).size;
    for (std::uint32_t index = 0; index < count && is_valid_; ++index)
      add_value(element, {.path = fmt::format("{}[{}]", place.path, index),
                          .offset = place.offset + (index * stride),
                          .location = place.location});
  }

  void add_record(const clang::CXXRecordDecl& record, const Place& place) {
    if (is_kiln_class(&record, "Array")) {
      add_value(record.bases_begin()->getType(), place);
      map_.fields.back().is_array = true;
      return;
    }
    const std::string spelling = spell(ast_, ast_.getCanonicalTagType(&record));
    const auto reject_copy = [&](std::string_view reason) {
      reject(place, fmt::format("cannot be copied as bytes: '{}' {}", spelling, reason));
    };
    if (record.isDynamicClass()) {
      reject_copy("has virtual functions or bases");
      return;
    }
    if (const clang::CXXDestructorDecl* destructor = record.getDestructor();
        destructor && destructor->isUserProvided()) {
      reject_copy("has a destructor");
      return;
    }

    const std::size_t first_field = map_.fields.size();
    add_members(record, place);
    const std::span added = std::span(map_.fields).subspan(first_field);
    if (is_kiln_class(&record, "CompiledIn"))
      for (Field& field : added)
        field.is_constant = true;
    // A class that copies itself by hand is harmless if it is all numbers, as Eigen's matrices are.
    if (llvm::any_of(record.ctors(),
                     [](const auto* ctor) { return ctor->isCopyConstructor() && ctor->isUserProvided(); }) &&
        llvm::any_of(added, [](const Field& field) { return field.type.value.kind == Kind::pointer; }))
      reject_copy("holds a pointer and has its own copy constructor");
    // Which member of a union is alive is not known, so none may be read as an Array or a pointer.
    if (record.isUnion())
      map_.fields.resize(first_field);
  }

  void add_members(const clang::CXXRecordDecl& record, const Place& place) {
    const clang::ASTRecordLayout& layout = ast_.getASTRecordLayout(&record);
    for (const clang::CXXBaseSpecifier& base : record.bases()) {
      Place base_place = place;
      base_place.offset += layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity();
      add_value(base.getType(), base_place);
    }
    for (const clang::FieldDecl* field : record.fields()) {
      if (field->isBitField())
        continue;
      Place member{.path = fmt::format("{}.{}", place.path, std::string_view(field->getName())),
                   .offset = place.offset +
                             static_cast<std::uint32_t>(layout.getFieldOffset(field->getFieldIndex()) / 8),
                   .location = ast_.getSourceManager().isInSystemHeader(field->getLocation())
                                   ? place.location
                                   : field->getLocation()};
      if (record.isLambda())
        add_capture(*field, record.captures_begin()[field->getFieldIndex()], std::move(member));
      else
        add_value(field->getType(), member);
    }
  }

  void add_capture(const clang::FieldDecl& field, const clang::LambdaCapture& capture, Place place) {
    const std::string name =
        capture.capturesVariable() ? capture.getCapturedVar()->getNameAsString() : "this";
    place.path = fmt::format("capture {}", name);
    if (capture.getCaptureKind() == clang::LCK_This)
      reject(place, "points to host memory; write [*this] to copy the object");
    else if (capture.getCaptureKind() == clang::LCK_ByRef)
      reject(place, fmt::format("is by reference, to host memory; write [=] or [{}]", name));
    else
      add_value(field.getType(), place);
  }

  void reject(const Place& place, std::string_view problem) {
    clang::DiagnosticsEngine& diagnostics = ast_.getDiagnostics();
    diagnostics.Report(place.location,
                       diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "kernel '%0': %1 %2"))
        << kernel_name_ << place.path << problem;
    is_valid_ = false;
  }

  const clang::FunctionDecl& entry_;
  std::string_view kernel_name_;
  clang::ASTContext& ast_;
  ArgumentMap map_;
  bool is_valid_ = true;
};

} // namespace

bool is_kiln_class(const clang::CXXRecordDecl* record, std::string_view name) {
  const auto* scope = record ? llvm::dyn_cast<clang::NamespaceDecl>(record->getDeclContext()) : nullptr;
  return scope && scope->getName() == "kiln" && std::string_view(record->getName()) == name;
}

std::vector<clang::FunctionDecl*> detail_instances(clang::ASTContext& ast, std::string_view name) {
  const auto* kiln = find_member<clang::NamespaceDecl>(ast, ast.getTranslationUnitDecl(), "kiln");
  const auto* detail = find_member<clang::NamespaceDecl>(ast, kiln, "detail");
  std::vector<clang::FunctionDecl*> instances;
  if (auto* pattern = find_member<clang::FunctionTemplateDecl>(ast, detail, name))
    llvm::copy_if(pattern->specializations(), std::back_inserter(instances),
                  [](const clang::FunctionDecl* instance) { return instance->hasBody(); });
  return instances;
}

std::string functor_name(const clang::FunctionDecl& entry) {
  const clang::ASTContext& ast = entry.getASTContext();
  const clang::QualType functor = passed_type(*entry.getParamDecl(0));
  if (const clang::CXXRecordDecl* record = functor->getAsCXXRecordDecl(); record && record->isLambda()) {
    const clang::PresumedLoc location = ast.getSourceManager().getPresumedLoc(record->getLocation());
    return fmt::format("lambda at {}:{}", std::string_view(llvm::sys::path::filename(location.getFilename())),
                       location.getLine());
  }
  clang::PrintingPolicy policy = ast.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  return functor.getAsString(policy);
}

std::optional<ArgumentMap> map_arguments(const clang::FunctionDecl& entry, std::string_view kernel_name) {
  return ArgumentMapper(entry, kernel_name).run();
}

} // namespace kiln::compiler
