(** The entropy of Theorem 3's class, from the bound on sparse networks.

    Stated in statements/minimax/Theorem3Parts.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Theorems Rate RealFacts Blocks Architectures Sparse Counts.
From Lemmaformer Require Export Theorem3Parts.
Import ListNotations.
Open Scope R_scope.

(** The class F has a cover of radius 1/m with at most this entropy. *)
Definition entropy_le {X : Type} (F : (X -> R) -> Prop) (m bound : R) : Prop :=
  exists centres, covers centres (/ m) F /\ ln (INR (length centres) + 2) <= bound.

Lemma entropy_le_weaken {X : Type} {F G : (X -> R) -> Prop} {m bound bound'} :
  entropy_le F m bound -> (forall f, G f -> F f) -> bound <= bound' -> entropy_le G m bound'.
Proof.
  intros (centres & Cover & Size) Subclass ?. exists centres. split; [intros f ?; auto | lra].
Qed.

Lemma ln_above_half m : 2 <= m -> 1 / 2 < ln m.
Proof. intros. pose proof ln_lt_2. pose proof (ln_monotone 2 m). lra. Qed.

Lemma Rpower_ge_1 N a : 1 <= N -> 0 <= a -> 1 <= Rpower N a.
Proof. intros. rewrite <- power_Rpower by lra. now apply power_ge_1. Qed.

Lemma sparse_class_grows d n K B L Z S L' Z' S' f : L <= L' -> Z <= Z' -> S <= S' ->
  sparse_class d n K B L Z S f -> sparse_class d n K B L' Z' S' f.
Proof.
  intros HL HZ HS (T & Formed & Stages & (Dimensions & Blocks & Heads) & Bounded & Nonzero & Value).
  exists T. do 2 (split; [easy |]). split; [split; [| split] | split; [| split]]; trivial.
  - intros k Hk%Dimensions. lra.
  - intros F HF%Blocks. lra.
  - intros A HA%Heads. lra.
  - now apply (bounded_by_weaken _ Z).
  - lra.
Qed.

(** Where sizes and weights are polynomial in m, the entropy is of the order L S ln m. *)
Lemma sparse_entropy d n K B c p : (1 <= d)%nat -> (1 <= n)%nat -> 0 < B -> 0 <= c ->
  exists kappa, 0 < kappa /\ forall m L S, 2 <= m -> 1 <= L -> 1 <= S ->
  entropy_le (sparse_class d n K B L (c * m ^ p) S) m (kappa * (L * S * ln m)).
Proof.
  intros Hd Hn HB Hc. pose proof (INR_ge_1 n Hn). pose proof (pos_INR K). pose proof (pos_INR p).
  pose proof (ln_nonneg (c + INR n + 1) ltac:(lra)).
  (* The bound on sparse networks is O(L S ln Z), for a whole number Z above all sizes. *)
  set (logarithms := 2 * ln (c + INR n + 1) + (INR p + 1)).
  assert (0 < logarithms) by (unfold logarithms; lra). assert (0 < (INR K + 2) ^ 2) by nra.
  exists (600 * (INR K + 2) ^ 2 * logarithms). split; [nra |]. intros m L S Hm HL HS.
  (* Take Z = O(m^(p + 1)), so that ln Z = O(ln m). *)
  assert (Powers : 1 <= m ^ p /\ m ^ p <= m * m ^ p /\ m <= m * m ^ p)
    by (pose proof (pow_R1_Rle m p); repeat split; nra).
  set (Z := above ((c + INR n) * (m * m ^ p))).
  assert (HZ : c * m ^ p <= INR Z /\ INR n <= INR Z /\ m <= INR Z /\
      INR Z <= (c + INR n + 1) * (m * m ^ p)).
  { pose proof (above_spec ((c + INR n) * (m * m ^ p)) ltac:(nra)) as Spec. fold Z in Spec.
    set (y := m * m ^ p) in *. clear - Spec Powers Hc H Hm. repeat split; nra. }
  assert (Log : 0 <= ln (INR Z) <= logarithms * ln m).
  { split; [apply ln_nonneg; lra |]. eapply Rle_trans; [apply ln_monotone, HZ; lra |].
    rewrite !ln_mult, ln_pow by lra. pose proof (ln_above_half m Hm). unfold logarithms. nra. }
  (* Round L and S up, which at most doubles the one and triples the other. *)
  pose proof (above_spec L ltac:(lra)). pose proof (above_spec S ltac:(lra)).
  destruct (sparse_covering_holds d n K (above L) Z (above S) B)
    as (centres & Cover & Size); trivial.
  - split; [easy | now apply INR_le].
  - apply Nat.lt_0_succ.
  - apply INR_le. change (INR 2) with 2. lra.
  - (* The cover has the radius 1/Z <= 1/m, and it covers our smaller class. *)
    exists centres. split.
    + intros f Hf. destruct (Cover f)
        as (centre & Centre & Near); [revert Hf; apply sparse_class_grows; lra |].
      exists centre. split; [easy |]. intros x.
      apply (Rle_trans _ _ _ (Near x)), Rinv_le_contravar; lra.
    + apply Rle_trans with (100 * (INR K + 2) ^ 2 * (2 * L) * (3 * S) * (logarithms * ln m));
        [| lra].
      apply (Rle_trans _ _ _ Size).
      repeat (apply Rmult_le_compat; [repeat apply Rmult_le_pos; lra | lra | | lra]). lra.
Qed.

(** * Theorem 3's networks are sparse networks *)

Lemma Forall2_le_bounded l bounds : Forall2 le l bounds ->
  length l = length bounds /\ forall k, In k l -> (k <= list_max bounds)%nat.
Proof.
  induction 1 as [| k b l bounds Hk _ [Length IH]]; [easy |]. simpl.
  split; [lia |]. intros j [<- | Hj%IH]; lia.
Qed.

Lemma budget_polynomial m N e p :
  2 <= m -> 1 <= N <= 4 * m -> e <= INR p -> Rpower N e <= m ^ (3 * p).
Proof.
  intros Hm HN He. apply Rle_trans with (Rpower N (INR p)); [apply Rle_Rpower; lra |].
  rewrite Rpower_pow, pow_mult by lra. apply pow_incr. assert (4 <= m * m) by nra. nra.
Qed.

Lemma transformer_class_sparse d n s lambda B c : 0 < c -> 0 < lambda ->
  let b := INR (d * n) / (2 * (INR s + lambda) + INR (d * n)) in
  exists c' p, 2 <= c' /\ forall m N f, 2 <= m -> 1 <= N <= 4 * m ->
  transformer_class d n s lambda B c m N f ->
  sparse_class d n n B (c' * ln m) (c' * m ^ p) (c' * Rpower N b) f.
Proof.
  intros Hc Hlambda b. unfold transformer_class, within_sizes. cbv zeta. fold b.
  (* Choose p above both exponents of N. As N <= 4 m <= m^3, both powers are at most m^(3p). *)
  set (bounds := ([d; _] ++ _)%list). set (e := Rmax _ _ / _).
  set (p := above (Rabs e + Rabs b)). pose proof (pos_INR (list_max bounds)).
  assert (Hp : e <= INR p /\ b <= INR p).
  { pose proof (above_spec (Rabs e + Rabs b)) as Spec. fold p in Spec. split_Rabs; lra. }
  set (c' := 2 + 3 * c + INR (list_max bounds)). exists c', (3 * p)%nat. split; [unfold c'; lra |].
  intros m N f Hm HN (T & Formed & (Dimensions & Blocks & Heads & EB & FF & SA & Counts) & Value).
  apply Forall2_le_bounded in Dimensions as [Length Dimensions]. pose proof (ln_above_half m Hm).
  assert (Below : forall x y, 0 <= x <= y -> c * x <= c' * y) by (intros; unfold c'; nra).
  assert (Linear : m <= m ^ (3 * p))
    by (rewrite <- pow_1 at 1; apply Rle_pow; [lra | unfold p, above; lia]).
  assert (Constant : c <= c' * m ^ (3 * p)) by (rewrite <- Rmult_1_r at 1; apply Below; lra).
  assert (Power : forall a, a <= INR p -> c * Rpower N a <= c' * m ^ (3 * p)).
  { intros a Ha. apply Below. split; [left; apply exp_pos | now apply budget_polynomial]. }
  (* The same network serves. Check its stages, dimensions, blocks, heads, weights and count. *)
  exists T. split; [easy |]. split; [| split; [split; [| split] | split; [| split]]]; trivial.
  - unfold dimension_vector, blocks, bounds in Length. simpl in Length.
    rewrite !map_length, app_length, repeat_length in Length. simpl in Length. lia.
  - intros k Hk%Dimensions%le_INR. unfold c'. nra.
  - intros F HF. destruct (Blocks _ _ (in_map (fun F => (depth F, width F)) _ _ HF)).
    pose proof (Power b (proj2 Hp)). pose proof (Below (ln m) (ln m)). lra.
  - intros A HA. destruct (Heads _ _ (in_map (fun A => (length (heads A), head_size A)) _ _ HA)).
    lra.
  - unfold weights. rewrite !bounded_by_app.
    repeat split; eapply bounded_by_weaken; try eassumption.
    + now apply Power.
    + apply Below. pose proof (ln_le_linear m). lra.
  - apply (Rle_trans _ _ _ (count_nonzero_le_count _)). unfold weights, count in *.
    rewrite !app_length, !plus_INR.
    assert (1 <= Rpower N b); [| unfold c'; nra].
    pose proof (pos_INR s). pose proof (pos_INR (d * n)).
    apply Rpower_ge_1, Rmult_le_pos, Rlt_le, Rinv_0_lt_compat; lra.
Qed.

Theorem entropy_bound_proved : entropy_bound.
Proof.
  intros d n s lambda B c Hd Hn [Hlambda _] HB Hc D gamma.
  destruct (transformer_class_sparse d n s lambda B c Hc Hlambda) as (c' & p & Hc' & Subclass).
  destruct (sparse_entropy d n n B c' p Hd Hn HB ltac:(lra)) as (kappa & Hkappa & Entropy).
  exists (kappa * (c' * c')). split; [apply Rmult_lt_0_compat; nra |]. intros m N Hm HN.
  pose proof (ln_above_half m Hm). set (cells := Rpower N (D / (2 * gamma + D))).
  assert (1 <= cells).
  { pose proof (pos_INR s). pose proof (pos_INR (d * n)).
    apply Rpower_ge_1, Rmult_le_pos, Rlt_le, Rinv_0_lt_compat; unfold D, gamma; lra. }
  apply (entropy_le_weaken (Entropy m (c' * ln m) (c' * cells) Hm ltac:(nra) ltac:(nra))); [| lra].
  intros f. now apply Subclass.
Qed.
