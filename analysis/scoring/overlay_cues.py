"""The words that tell each built-in overlay's subject, and how much of that evidence a text holds."""

import math
import re
from collections import Counter
from functools import cache
from typing import NamedTuple

from continuity.analysis.text.patterns import lazy_pattern

_HINT_WEIGHT = 0.35


class _Cues(NamedTuple):
    """Regular expressions, apart by white space. `~` is the rest of a word, and `_` a space or a hyphen."""

    sure: str
    hints: str  # these have other uses too


# English, then Japanese and Chinese, which the default model cannot read.
_CUES = {
    "O1_structural": _Cues(
        r"""architect~ refactor~ restructur~ reorgani[sz]~ decoupl~ coupling modulari~ abstractions? (?:re)?design~
        schemas? shapes? hierarch~ encapsulat~ interfaces? contracts? data_(?:model|flow)s? separation_of responsibilit~
        source_of_truth (?:folder|directory|project|file|code)_(?:structure|layout) subclass~ public_api api_surface
        backwards?_compat~
        設計 アーキテクチャ リファクタ 構造 責務 スキーマ 抽象 设计 架构 重构 结构""",
        r"""layouts? layers? structur~ components? modules? packages? api apis endpoints? fields? param(?:eter)?s?
        types? structs? class(?:es)? renam~ naming names? nested boundar~ conventions? patterns? split~ extract~
        config(?:uration)? options? semantics? canonical wrappers? helpers? backend frontend models? concepts?
        simpl(?:er|est|ify) cleaner trade_?offs? separate~ belongs? stores? persist~ formats? protocols? handlers?
        構成 分離 共通化 方式 模块 接口 组件""",
    ),
    "O2_security": _Cues(
        r"""secur(?:e|ely|ity) insecure vulnerab~ attack~ exploit~ xss csrf ssrf cors cve
        (?:sql|prompt|command)_injection saniti[sz]~ untrusted threats? malicious o?auth[nz]? (?:un)?authenticat~
        (?:un)?authori[sz]~ oidc jwts? jwks sso saml mfa 2fa credentials? passwords? secrets? keychain keyring bearer
        (?:en|de)crypt~ crypto~ cipher(?:text)? privacy privileges? tls (?:private|public|api|signing|ssh)_keys?
        key_?pairs? pub_?keys? access_control (?:access|refresh|id|identity)_tokens? token_exchange spoof~ tamper~
        redact~ argon2 bcrypt
        セキュリティ 脆弱性 認証 認可 暗号 パスワード 権限 漏洞 认证 鉴权 加密 密码 权限""",
        r"""tokens? log_?(?:in|out)s? sign_?in permissions? sandbox~ unsafe trust~ leak~ expos~ sensitive certificates?
        signatures? signed signing revo[kc]~ claims? issuer scopes? identity denied forbidden 401 403 cookies? audit~
        injection escap(?:e|ed|ing) hash(?:ed|ing)? harden~
        トークン ログイン 署名 安全 登录""",
    ),
    "O3_lineage": _Cues(
        r"""dependenc(?:y|ies) deps depends_on transitive upstream downstream fork(?:s|ed)? introduced_(?:in|by)
        (?:git|commit|version|workflow)_history git_(?:log|bisect) bisect~ changelog originally previously predat~
        (?:previous|earlier|prior|original|older|old|last)_(?:\w+_)?(?:commit|version|release|session|run|pr|fix)s?
        (?:previous|earlier|prior|original)_(?:\w+_)?(?:work|design|decision|discussion|conversation|research|change)s?
        (?:previous|original|old)_implementation (?:we|you|i)_(?:discussed|mentioned|said) supersed~ stacked
        cherry_?pick~ (?:back)?ported (?:up|down)grad~ regress(?:ed|ion) callers? call_sites?
        (?:came|comes?|copied|inherited|borrowed|adapted|carried_over)_from lock_?file incompatib~
        依存 以前 前回 履歴 経緯 由来 互換性 依赖 之前 历史 上次""",
        r"""(?:pr|pull|issues?)\W{1,2}\d+ (?<=[\s(]\#)\d+ v\d+\.\d+(?:\.\d+)? versions? histor~ earlier previous prior
        original already since legacy referenc~ research~ based_on rebas~ revert~ blame provenance introduc~ bump~
        pinned merged imports? past older related derived deprecated librar(?:y|ies) sdk
        バージョン 元の 参照 既に 版本 引用""",
    ),
    "O4_mission": _Cues(
        r"""goals? objectives? mission vision roadmap milestones? priorit(?:y|ies|i[sz]~) requirements? motivation
        (?:in|out_of)_scope non_goals? use_cases? user_stor(?:y|ies) (?:success|acceptance)_criteria mvp principles?
        i(?:'d|_would)_like (?:i|we)_want the_(?:aim|purpose|idea|point)_(?:is|of) your_(?:task|job|role)
        feature_requests? value_proposition target_(?:users?|audience) deliverables? brainstorm~
        目的 目標 要件 方針 ロードマップ 優先 したい 目标 需求 愿景 优先 我想""",
        r"""plan(?:s|ned|ning)? phases? scope[sd]? purpose propos~ product features? strateg~ direction intent aims?
        improve~ ideas? users customers? ux experience focus~ backlog tasks? outcomes? wants? should_(?:be_able|support)
        we_need let's_(?:build|create|make) long_term next_steps? positioning spec
        計画 機能 改善 提案 计划 功能""",
    ),
    "O5_operational": _Cues(
        r"""(?:re)?deploy~ (?:re|un)?install(?:s|ed|ing|ation)? docker~ kubernetes kubectl terraform ci github_actions
        commit(?:ted|ting) (?:i'll|to|and|please)_commit push(?:ed|ing) (?:and|to)_push rebas(?:e|ed|ing) pulled
        git_(?:add|commit|push|pull|clone|checkout|switch|merge|fetch|stash|tag|reset) worktrees? restart~ publish~
        roll_?(?:out|back) releas(?:ed|ing) spawn~ provision~ systemctl tmux env(?:ironment)?_var~ fast_forward~
        (?:npm|pnpm|yarn|bun|cargo|uv)_run npx brew sudo
        デプロイ インストール コミット プッシュ リリース マージ 起動 部署 安装 提交 推送 发布 重启""",
        r"""commits? push merg(?:e|ed|ing) branch(?:es)? releases? pipelines? workflows? production staging set_?up
        commands? scripts? bash shell servers? ports? run running clean(?:up|ed) prun~ clon(?:e|ed|ing) checkout origin
        remotes? workers? dispatch~ pr build environment configur~ logs? process(?:es)? kill~ localhost export
        ブランチ 実行 設定 環境 サーバー 运行 配置 分支""",
    ),
    "O6_mathematical": _Cues(
        r"""algorithm~ math~ formulas? equations? theorems? lemma probabilit~ statistic~ arithmetic calculat~
        heuristics? recursi~ (?:time|space)_complexity o(?=\((?:n|1|log)) quadratic logarithm~ exponential~
        binary_(?:search|trees?) bisection dynamic_programming topological averag~ median variance deviation
        percentiles? percentages? ratios? multipl(?:y|ied|ier|ication) divided_by denominator numerator modulo
        round(?:ed|ing) weighted (?:the|a)_mean (?:pass|success|error|failure|hit)_rates? off_by_one derivation estimat~
        interpolat~ integral derivative
        アルゴリズム 計算 数式 確率 平均 割合 算法 计算 公式 概率""",
        r"""comput(?:e|es|ed|ing|ation) thresholds? sums? totals? counts? rates? scor(?:e|es|ed|ing) weights? limits?
        sizes? sort(?:s|ed|ing)? travers~ graphs? trees? heaps? matri(?:x|ces) vectors? deriv(?:e|ed|es|ing) random~
        aggregat~ halv~ half doubl~ linear~ bound(?:s|ed)? min(?:imum)? max(?:imum)? logic invariants? proof offsets?
        chunk~ batch(?:es)? metrics? numeric~ distribution sampl(?:es|ing) per \d+(?=%) \d+_?[kmg]i?b
        \d+(?=\s[*×/+]\s\d) (?<=[≈≤≥]\s)\d+
        合計 閾値 ロジック 排序 阈值""",
    ),
    "O7_strategic": _Cues(
        r"""test(?:s|ed|ing)? pytest vitest jest e2e assertions? coverage smoke lint(?:s|er|ing)? type_?check~
        validat(?:ed|ing|ion) verif(?:ied|ying|ication) code_review review(?:ed|ers?) fixtures? flaky sanity dogfood~
        テスト 検証 レビュー 测试 验证 审查""",
        r"""verify validates? reviews? reviewing checks pass(?:es|ed|ing) fail(?:s|ed|ing) green regressions? mock~
        asserts? expected reproduc~ confirm~ consistency correctness benchmarks? suites? cover(?:s|ed)? exercis~
        findings? edge_cases? qa evals? vet
        確認 指摘 检查""",
    ),
}
_UNSPACED = lazy_pattern("[\u3041-\u30ff\u3400-\u9fff]")
_JOINT = lazy_pattern(r"(?<=[a-z])(?=[A-Z][a-z])|_")
# Where a repository lies says nothing of a turn, and is in most of its paths.
_FOLDERS = lazy_pattern(r"(?<![\w/:.])(?:/[\w.@-]{1,100}){2,30}/")


def plain_words(text: str) -> str:
    """Return the text as `evidence` reads it: in lower case, with identifiers taken apart."""
    return _JOINT.sub(" ", _FOLDERS.sub(" ", text)).lower().replace("’", "'")


def evidence(key: str, plain: str) -> float:
    """One sure word gives 1. Saying a word again adds less than saying another."""
    sure, hints = _patterns(key)
    return _distinct(sure, plain) + _HINT_WEIGHT * _distinct(hints, plain)


def _distinct(pattern: re.Pattern[str], plain: str) -> float:
    return sum(1 + math.log(count) / 2 for count in Counter(pattern.findall(plain)).values())


@cache
def _patterns(key: str) -> tuple[re.Pattern[str], ...]:
    return tuple(map(_compiled, _CUES[key]))


def _compiled(cues: str) -> re.Pattern[str]:
    each = [cue.replace("~", r"\w*").replace("_", "[ -]") for cue in cues.split()]
    spaced = "|".join(cue for cue in each if not _UNSPACED.match(cue))
    return re.compile("|".join((rf"\b(?:{spaced})\b", *filter(_UNSPACED.match, each))), re.ASCII)
