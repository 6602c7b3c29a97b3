"""Fusion passes under the names of CANN's `ge.passes`, and `run`, which applies them with no CANN."""

from esgen.passes.base import DecomposePass, FusionBasePass, PassStage, PatternFusionPass
from esgen.passes.context import PassContext
from esgen.passes.libraries import CompiledPass, load_library
from esgen.passes.patterns import (
    MatchResult,
    NodeIo,
    Pattern,
    PatternInputs,
    PatternMatcherConfig,
    PatternMatcherConfigBuilder,
    create_pattern,
    create_replacement,
    pattern,
)
from esgen.passes.preparation import prepare
from esgen.passes.registry import (
    PassDescriptor,
    clear_registered_passes,
    get_registered_pass_by_descriptor_key,
    get_registered_pass_dicts,
    get_registered_passes,
    register_decompose_pass,
    register_fusion_pass,
)
from esgen.passes.report import PassError, PassReport, PassWarning, Replacement, Report, Skip
from esgen.passes.rewriter import (
    FuseCheckResult,
    SubgraphBoundary,
    SubgraphInput,
    SubgraphOutput,
    SubgraphRewriter,
    can_fuse,
    infer_shape,
    report_fuse,
)
from esgen.passes.runner import PassLike, run
from esgen.passes.variants import commutative, one_of, optional, pattern_variants

__all__ = [
    "CompiledPass",
    "DecomposePass",
    "FuseCheckResult",
    "FusionBasePass",
    "MatchResult",
    "NodeIo",
    "PassContext",
    "PassDescriptor",
    "PassError",
    "PassLike",
    "PassReport",
    "PassStage",
    "PassWarning",
    "Pattern",
    "PatternFusionPass",
    "PatternInputs",
    "PatternMatcherConfig",
    "PatternMatcherConfigBuilder",
    "Replacement",
    "Report",
    "Skip",
    "SubgraphBoundary",
    "SubgraphInput",
    "SubgraphOutput",
    "SubgraphRewriter",
    "can_fuse",
    "clear_registered_passes",
    "commutative",
    "create_pattern",
    "create_replacement",
    "get_registered_pass_by_descriptor_key",
    "get_registered_pass_dicts",
    "get_registered_passes",
    "infer_shape",
    "load_library",
    "one_of",
    "optional",
    "pattern",
    "pattern_variants",
    "prepare",
    "register_decompose_pass",
    "register_fusion_pass",
    "report_fuse",
    "run",
]
