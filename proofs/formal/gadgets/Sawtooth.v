(** Multiplying with ReLUs, by Yarotsky's sawtooth.

    With u = |x + y| / 2B and v = |x - y| / 2B, x y = B^2 (u^2 - v^2). To square u, start from the
    chord a = u and subtract ever finer teeth t. At the height h they keep a - u^2 = t (1 - t/h). *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model RealFacts Blocks Tables.
From Lemmaformer Require Export Lemma10.
Import ListNotations.
Open Scope R_scope.

(** * What the network computes *)

Definition finer (h t : R) : R := hinge t / 2 - hinge (t - h / 2).

(** The chord a after m folds of the teeth t, whose height is h. *)
Fixpoint chord (m : nat) (h t a : R) : R :=
  match m with O => a | S m' => chord m' (h / 4) (finer h t) (hinge a - finer h t) end.

Definition squared (m : nat) (u : R) : R := chord m 1 u u.

Lemma eval_later_folds m h c z :
  eval (later_folds m h c) z O =
  let square a t t' := chord m h (z t / 2 - z t') (z a - (z t / 2 - z t')) in
  c * (square 0%nat 1%nat 2%nat - square 3%nat 4%nat 5%nat).
Proof.
  revert h z. induction m as [|m IH]; intros h z; [run_network; field|].
  cbn [later_folds chord]. rewrite eval_layer, IH. cbv zeta. do 2 f_equal; f_equal.
  all: run_network; repeat (lra || f_equal).
Qed.

Lemma eval_folded_product m B x :
  eval (folded_product m B) x O =
  B ^ 2 * (squared m (Rabs ((x O + x 1%nat) / (2 * B))) -
           squared m (Rabs ((x O - x 1%nat) / (2 * B)))).
Proof.
  unfold folded_product. rewrite eval_layer. set (z := relu _).
  replace (Rabs ((x O + x 1%nat) / (2 * B))) with (z 0%nat + z 1%nat).
  replace (Rabs ((x O - x 1%nat) / (2 * B))) with (z 2%nat + z 3%nat).
  2, 3: unfold z; run_network; name_hinges; split_Rabs; lra.
  clearbody z. destruct m as [|m]; [run_network; ring|].
  rewrite eval_layer, eval_later_folds. unfold squared. cbn [chord]. do 2 f_equal; f_equal.
  all: run_network; repeat (lra || f_equal).
Qed.

(** * The error *)

Lemma fold_keeps_identity h t : 0 < h -> 0 <= t <= h ->
  let t' := finer h t in 0 <= t' <= h / 4 /\ t * (1 - t / h) - t' = t' * (1 - t' / (h / 4)).
Proof.
  intros Hh Ht. unfold finer. rewrite (hinge_on t) by lra.
  destruct (hinge_cases (t - h / 2)) as [[? ->]|[? ->]]; (split; [lra | field; lra]).
Qed.

Lemma parabola_range h t : 0 < h -> 0 <= t <= h -> 0 <= t * (1 - t / h) <= h / 4.
Proof.
  intros Hh Ht. assert (E : t = t / h * h) by (field; lra). revert E. generalize (t / h).
  intros s ->. assert (0 <= s <= 1) by nra. pose proof (pow2_ge_0 (s - 1 / 2)).
  assert (0 <= s * (1 - s) <= 1 / 4) by nra. nra.
Qed.

Lemma chord_error m h t a s : 0 < h -> 0 <= t <= h -> 0 <= s -> a - s = t * (1 - t / h) ->
  0 <= chord m h t a - s <= h / 4 ^ S m /\ chord m h t a <= a.
Proof.
  revert h t a. induction m as [|m IH]; intros h t a Hh Ht Hs E.
  all: pose proof (parabola_range h t Hh Ht); cbn [chord].
  - lra.
  - destruct (fold_keeps_identity h t Hh Ht) as [Ht' E']. rewrite hinge_on by lra.
    specialize (IH (h / 4) (finer h t) (a - finer h t) ltac:(lra) Ht' Hs ltac:(lra)).
    replace (h / 4 ^ S (S m)) with (h / 4 / 4 ^ S m); [lra|].
    simpl. field. apply pow_nonzero. lra.
Qed.

Lemma squared_error m u : 0 <= u <= 1 ->
  0 <= squared m u - u ^ 2 <= 1 / 4 ^ S m /\ squared m u <= u.
Proof. intros Hu. apply chord_error; nra. Qed.

Lemma half_sum_le B r z : 0 < B -> Rabs z <= 2 * r -> 0 <= Rabs (z / (2 * B)) <= r / B.
Proof.
  intros HB Hz. split; [apply Rabs_pos|]. replace (r / B) with (2 * r * / (2 * B)) by (field; lra).
  apply Rabs_mult_le; [easy|]. rewrite Rabs_pos_eq; [lra|]. left. apply Rinv_0_lt_compat. lra.
Qed.

(** Both squares are too high, so their difference errs by no more than one of them. *)
Lemma folded_product_error m B x : 0 < B -> Rabs (x O) <= B -> Rabs (x 1%nat) <= B ->
  Rabs (eval (folded_product m B) x O - x O * x 1%nat) <= B ^ 2 / 4 ^ S m.
Proof.
  intros HB Hx Hy. rewrite eval_folded_product.
  set (u := Rabs ((x O + _) / _)). set (v := Rabs ((x O - _) / _)).
  assert (0 <= u <= 1 /\ 0 <= v <= 1) as [Hu%(squared_error m) Hv%(squared_error m)].
  { replace 1 with (B / B) by (field; lra). split; apply half_sum_le; split_Rabs; lra. }
  replace (x O * x 1%nat) with (B ^ 2 * (u ^ 2 - v ^ 2))
    by (unfold u, v; rewrite !pow2_abs; field; lra).
  rewrite <- Rmult_minus_distr_l. apply Rabs_mult_le; apply Rabs_le; [nra | lra].
Qed.

(** * The magnitude *)

Lemma chord_at_rest m h t a : 0 < h -> t <= 0 -> 0 <= a -> chord m h t a = a.
Proof.
  revert h t a. induction m as [|m IH]; intros h t a Hh Ht Ha; [easy|].
  cbn [chord]. unfold finer. rewrite (hinge_on a), !hinge_off, IH; lra.
Qed.

Lemma squared_range m u : 0 <= u -> 0 <= squared m u <= 3 / 2 * u.
Proof.
  intros Hu. destruct (Rle_lt_dec u 1).
  - pose proof (squared_error m u ltac:(lra)). pose proof (pow2_ge_0 u). lra.
  - destruct m; unfold squared; cbn [chord]; [lra|].
    unfold finer. rewrite !hinge_on, chord_at_rest; lra.
Qed.

Lemma folded_product_magnitude m B B' x : 0 < B -> Rabs (x O) <= B' -> Rabs (x 1%nat) <= B' ->
  Rabs (eval (folded_product m B) x O) <= 3 / 2 * B * B'.
Proof.
  intros HB Hx Hy. rewrite eval_folded_product.
  set (u := Rabs ((x O + _) / _)). set (v := Rabs ((x O - _) / _)).
  assert (0 <= u <= B' / B /\ 0 <= v <= B' / B) as [Hu Hv]
    by (split; apply half_sum_le; split_Rabs; lra).
  pose proof (squared_range m u (proj1 Hu)). pose proof (squared_range m v (proj1 Hv)).
  replace (3 / 2 * B * B') with (B ^ 2 * (3 / 2 * (B' / B))) by (field; lra).
  apply Rabs_mult_le; apply Rabs_le; [nra | lra].
Qed.

(** * Size and weights *)

Lemma later_folds_size m h c : let f := later_folds m h c in
  maps 6 1 f /\ depth f = S m /\ (width f <= 6)%nat.
Proof.
  revert h. induction m as [|m IH]; intros h; [repeat split; apply Nat.le_0_l|].
  destruct (IH (h / 4)) as (Hmaps & Hdepth & Hwidth). cbn [later_folds].
  rewrite maps_layer, depth_layer, width_layer, Hdepth. auto using Nat.max_lub.
Qed.

Lemma folded_product_size m B : let f := folded_product m B in
  maps 2 1 f /\ depth f = S (S m) /\ (width f <= 6)%nat.
Proof.
  destruct m as [|m]; [repeat split; cbn; lia|].
  destruct (later_folds_size m (1 / 4) (B ^ 2)) as (Hmaps & Hdepth & Hwidth).
  unfold folded_product. cbv zeta. rewrite !maps_layer, !depth_layer, !width_layer, Hdepth.
  split; [easy|]. split; [easy|]. cbn [four_signs first_fold table outputs length]. lia.
Qed.

Lemma later_folds_le m h c : 0 <= h <= 1 -> 1 <= c -> block_le (later_folds m h c) c.
Proof.
  intros Hh Hc. revert h Hh. induction m as [|m IH]; intros h Hh; cbn [later_folds].
  - apply block_le_linear. bound_table.
  - apply block_le_layer. split; [bound_table | apply IH; lra].
Qed.

Lemma folded_product_le m B : 1 <= B -> block_le (folded_product m B) (B ^ 2).
Proof.
  intros HB. assert (1 <= B ^ 2) by nra. pose proof (inverse_in_unit (2 * B) ltac:(lra)).
  apply block_le_layer. split; [bound_table|]. destruct m as [|m].
  - apply block_le_linear. bound_table.
  - apply block_le_layer. split; [bound_table | apply later_folds_le; lra].
Qed.

(** * How many folds *)

Lemma least_folds_exist B eps : 0 < eps -> exists m, least_folds B eps m.
Proof.
  intros Heps. destruct (Pow_x_infinity 4 ltac:(split_Rabs; lra) (B ^ 2 / eps)) as [m Hm].
  assert (Enough : B ^ 2 / 4 ^ S m <= eps).
  { specialize (Hm (S m) ltac:(lia)). pose proof (pow_lt 4 (S m) ltac:(lra)).
    rewrite Rabs_pos_eq in Hm by lra. apply Rmult_le_reg_r with (4 ^ S m / eps).
    - now apply Rdiv_lt_0_compat.
    - replace (_ * _) with (B ^ 2 / eps) by (field; lra).
      replace (eps * _) with (4 ^ S m) by (field; lra). lra. }
  clear Hm. induction m as [|m IH]; [exists O; split; auto|].
  destruct (Rle_lt_dec (B ^ 2 / 4 ^ S m) eps); [auto | exists (S m); split; auto].
Qed.

Lemma ln_4 : ln 4 = 2 * ln 2.
Proof. replace 4 with (2 * 2) by lra. rewrite ln_mult; lra. Qed.

Lemma le_Rlog b m x : 1 < b -> b ^ m <= x -> INR m <= Rlog b x.
Proof.
  intros Hb H. assert (0 < ln b) by (rewrite <- ln_1; apply ln_increasing; lra).
  apply ln_monotone in H; [|apply pow_lt; lra]. rewrite ln_pow in H by lra.
  apply Rmult_le_reg_r with (ln b); [easy|]. unfold Rlog. now field_simplify; lra.
Qed.

Lemma least_folds_le B eps m :
  0 < eps -> least_folds B eps m -> INR m <= Rmax 0 (Rlog 4 (B ^ 2 / eps)).
Proof.
  intros Heps [_ [->|H]]; [apply Rmax_l|]. eapply Rle_trans; [apply le_Rlog | apply Rmax_r]; [lra|].
  pose proof (pow_lt 4 m ltac:(lra)). apply Rmult_le_reg_r with (eps / 4 ^ m).
  - now apply Rdiv_lt_0_compat.
  - replace (_ * _) with eps by (field; lra).
    replace (_ * _) with (B ^ 2 / 4 ^ m) by (field; lra). lra.
Qed.
