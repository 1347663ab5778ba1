(** The last block of Proposition 1's network: the monomials beside the broken lines that give the
    coefficients (step 4), and then the sums of their products (step 5). *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Blocks Stacking DenseCount Joining Taylor.
From Lemmaformer Require Import Flattening Tournament Narrow.
Import ListNotations.
Open Scope R_scope.

(** * Counting: one wide layer among narrow ones *)

Lemma dense_narrow m l a b : Forall (fun w => w <= m)%nat l -> (a <= m)%nat -> (b <= m)%nat ->
  (dense a l b <= S (length l) * (S m * S m))%nat.
Proof.
  intros Narrow Ha Hb. revert a Ha.
  induction Narrow as [|w l Hw _ IH]; intros a Ha; cbn [dense length].
  - nia.
  - specialize (IH w Hw). assert (S a * S w <= S m * S m)%nat by nia. lia.
Qed.

Lemma dense_one_wide m a u W l b : Forall (fun w => w <= m)%nat (a :: u :: b :: l) ->
  (dense a (u :: W :: l) b <= (2 * S W + S (length l)) * (S m * S m))%nat.
Proof.
  rewrite !Forall_cons_iff. intros (Ha & Hu & Hb & Narrow).
  assert (Joint : forall v, (v <= m -> S v * S W <= S W * (S m * S m))%nat) by (intros; nia).
  pose proof (Joint u Hu). assert (S a * S u <= S m * S m)%nat by nia.
  destruct Narrow as [|v l Hv Narrow]; cbn [dense length].
  - pose proof (Joint b Hb). lia.
  - pose proof (Joint v Hv). pose proof (dense_narrow m l v b Narrow Hv Hb). lia.
Qed.

Lemma widths_le B m : (width B <= m)%nat -> Forall (fun w => w <= m)%nat (widths B).
Proof. apply list_max_le. Qed.

Lemma add_lists_le m m' l k : Forall (fun w => w <= m)%nat l ->
  Forall (fun w => w <= m + m')%nat (add_lists l (repeat m' k)).
Proof.
  intros H. revert k. induction H; intros [|k]; constructor; simpl; [lia | apply IHForall].
Qed.

(** * The block *)

(** Its inputs are the 2D rows of Lemma 8, and then the 5 rows of Lemma 14. *)
Definition evaluation (D : nat) (powers lookup sums : block) : block :=
  let L := Nat.max (depth powers) 3 in
  compose (beside (deepen L (on_lower_rows D powers)) (deepen L lookup)) sums.

Section Layout.
  Variables (D k r d W : nat) (powers lookup sums : block).
  Hypotheses (Powers : maps D k powers) (Lookup : maps 5 r lookup) (Sums : maps (k + r) d sums).
  Hypothesis Knots : widths lookup = [3; W]%nat.
  Let L := Nat.max (depth powers) 3.
  Let upper := deepen L (on_lower_rows D powers).
  Let lower := deepen L lookup.
  Let last := evaluation D powers lookup sums.

  Let upper_maps : maps (D + D) k upper := deepen_maps _ _ _ _ (on_lower_rows_maps _ _ _ Powers).
  Let lower_maps : maps 5 r lower := deepen_maps _ _ _ _ Lookup.
  Let upper_depth : depth upper = L.
  Proof. unfold upper, on_lower_rows, L. rewrite depth_deepen, depth_prepend. clear. lia. Qed.
  Let level : depth upper = depth lower.
  Proof.
    unfold lower. rewrite upper_depth, depth_deepen, (depth_widths lookup), Knots. unfold L. clear.
    cbn [length]. lia.
  Qed.
  Let both_maps : maps (D + D + 5) (k + r) (beside upper lower) :=
    beside_maps _ _ _ _ _ _ level upper_maps lower_maps.

  Lemma evaluation_maps : maps (D + D + 5) d last.
  Proof. exact (compose_maps _ _ _ _ _ both_maps Sums). Qed.

  Lemma eval_evaluation x :
    eval last x = eval sums (append k (eval powers (skip D x)) (eval lookup (skip (D + D) x))).
  Proof.
    unfold last, evaluation. fold L upper lower.
    rewrite eval_compose, (eval_beside (D + D) k) by easy.
    apply (eval_ext _ _ _ _ _ Sums). intros i Hi. unfold append, upper, lower. index_cases.
    - rewrite (eval_deepen L (D + D) k), (eval_on_lower_rows D k); auto using on_lower_rows_maps.
    - apply (eval_deepen L 5 r); [easy | lia].
  Qed.

  Lemma depth_evaluation : (depth last <= depth powers + depth sums + 2)%nat.
  Proof.
    unfold last, evaluation. fold L upper lower.
    rewrite depth_compose, depth_beside, upper_depth by easy. unfold L. lia.
  Qed.

  Lemma evaluation_le b c : 1 <= b -> 1 <= c -> block_le powers b -> block_le lookup b ->
    block_le sums c -> block_le last ((INR (k + r) + 1) * (b * c)).
  Proof.
    intros Hb Hc HP HL HS. apply (compose_le_product _ _ _ _ _ _ _ both_maps Sums); trivial.
    apply beside_le; [easy | |]; apply deepen_le; trivial. apply (on_lower_rows_le D k); trivial.
    lra.
  Qed.

  (** Only the second hidden layer, which holds the W knots, is wide. *)
  Lemma dense_evaluation w m : (width powers <= w)%nat -> (width sums <= m)%nat ->
    (w + 2 * k + 2 * r + 2 * D + d + 5 <= m)%nat ->
    (dense (D + D + 5) (widths last) d <= (2 * S (m + W) + depth last) * (S m * S m))%nat.
  Proof.
    intros HP HS Hm.
    assert (Upper : (width upper <= w + 2 * k)%nat).
    { unfold upper. rewrite (width_deepen L (D + D) k) by now apply on_lower_rows_maps.
      unfold on_lower_rows. rewrite width_prepend. lia. }
    apply widths_le in Upper, HS. pose proof upper_depth as Long. rewrite depth_widths in Long.
    rewrite (depth_widths last). unfold last, evaluation. fold L upper lower.
    rewrite widths_compose, widths_beside. unfold lower.
    rewrite widths_deepen, Knots, (proj2 Lookup).
    destruct Upper as [|u ? Hu [|v rest Hv Rest]];
      [unfold L in Long; cbn [length] in Long; lia ..|].
    change (add_lists (u :: v :: rest) ([3; W]%nat ++ ?l) ++ ?l')
      with ((u + 3)%nat :: (v + W)%nat :: (add_lists rest l ++ l')).
    rewrite (dense_one_wide m); [apply Nat.mul_le_mono_r; cbn [length]; lia|].
    do 3 (constructor; [lia|]). apply Forall_app. split; [|easy].
    eapply Forall_impl; [|apply add_lists_le, Rest]. cbv beta. lia.
  Qed.
End Layout.

(** * Its error *)

Lemma word_value_unit D w h :
  (forall k, In k w -> (k < D)%nat) -> in_unit_cube D h -> 0 <= word_value w h <= 1.
Proof.
  intros Letters Hh. induction w as [|k w IH]; simpl in *; [lra|].
  specialize (Hh k ltac:(auto)). specialize (IH ltac:(auto)). nra.
Qed.

(** y is the polynomial with the coefficients z at h, within e, if they are at most M. However
    large they are, y grows only linearly with them. *)
Definition near_polynomial (D s : nat) (M c e : R) (z h : vec) (y : R) : Prop :=
  (vec_le (terms D s) z M ->
     Rabs (y - Sum (terms D s) (fun i => z i * word_value (word D s i) h)) <= e) /\
  forall reach, 1 <= reach -> vec_le (terms D s) z reach -> Rabs y <= c * reach.

Lemma products_of_monomials D s M c eta z z' h v y :
  0 <= M -> 0 < eta <= 1 -> 3 * INR (terms D s) * (M + 2) <= c ->
  in_unit_cube D h -> same_below (terms D s) z' z ->
  (forall i, (i < terms D s)%nat -> Rabs (v i - word_value (word D s i) h) <= eta) ->
  near_products (M + 2) (terms D s) z' v eta y -> near_polynomial D s M c (c * eta) z h y.
Proof.
  intros HM Heta Hc Hh Same Monomials [Close Linear]. pose proof (pos_INR (terms D s)).
  assert (Small : forall b, 2 <= b -> vec_le (terms D s) v b).
  { intros b Hb i Hi. pose proof (word_value_unit D _ h (word_letters D s i Hi) Hh).
    apply Monomials in Hi. rewrite Rabs_le_iff in *. lra. }
  assert (Coefficients : forall b b',
    b <= b' -> vec_le (terms D s) z b -> vec_le (terms D s) z' b').
  { intros b b' Hb Hz i Hi. rewrite Same by easy. apply Hz in Hi. lra. }
  split.
  - intros Hz. specialize (Close (Coefficients M (M + 2) ltac:(lra) Hz) (Small (M + 2) ltac:(lra))).
    assert (Drift : Rabs (Sum (terms D s) (fun i => z' i * v i)
                          - Sum (terms D s) (fun i => z i * word_value (word D s i) h))
                    <= INR (terms D s) * (M * eta)).
    { rewrite <- Sum_minus. apply Sum_abs_le. intros i Hi.
      rewrite Same, <- Rmult_minus_distr_l by easy. apply Rabs_mult_le; auto. }
    assert (INR (terms D s) * (M + 1) * eta <= c * eta) by (apply Rmult_le_compat_r; nra).
    rewrite Rabs_le_iff in *. lra.
  - intros reach Hreach Hz.
    eapply Rle_trans; [apply (Linear (2 * reach)); [apply (Coefficients reach) | apply Small]|].
    all: trivial; nra.
Qed.

(** * Steps 3 to 5 together *)

Record evaluates (D s d W : nat) (M c eta b : R) (lookup last : block) : Prop := {
  last_maps : maps (D + D + 5) d last;
  last_depth : INR (depth last) <= c * (1 + ln (1 / eta));
  last_dense : INR (dense (D + D + 5) (widths last) d) <= c * (INR W + (1 + ln (1 / eta)));
  last_light : block_le last (c * b);
  last_value : forall x h p, in_unit_cube D h -> same_below D (skip D x) h -> (p < d)%nat ->
    near_polynomial D s M c (c * eta)
      (skip (p * terms D s) (eval lookup (skip (D + D) x))) h (eval last x p) }.

Theorem evaluation_exists D s d M : 0 <= M -> exists c, 1 <= c /\
  forall eta W b lookup, 0 < eta <= 1 -> 1 <= b ->
  maps 5 (d * terms D s) lookup -> widths lookup = [3; W]%nat -> block_le lookup b ->
  exists last, evaluates D s d W M c eta b lookup last.
Proof.
  intros HM. set (k := terms D s). set (r := (d * k)%nat).
  (* The monomials, and their sum with the coefficients, have a fixed width and the depth O(log
     1/eta). *)
  destruct (narrow_monomials D s) as (w & c1 & Hc1 & Monomials).
  destruct (narrow_combination k d (M + 2)) as (w' & c2 & Hc2 & Combination); [lra|].
  (* So the depth, the count, the weights and the error each have a constant. Take the largest. *)
  set (m := (w + 2 * k + 2 * r + 2 * D + d + 5 + w')%nat). set (deep := c1 + c2 + 2).
  set (many := (2 * INR (S m) + deep) * INR (S m * S m)).
  set (heavy := (INR (k + r) + 1) * (c1 * c2)).
  set (c := Rmax (Rmax deep many) (Rmax heavy (3 * INR k * (M + 2)))).
  assert (deep <= c /\ many <= c /\ heavy <= c /\ 3 * INR k * (M + 2) <= c) as (Cd & Cm & Ch & Ck)
    by (unfold c, Rmax; repeat destruct Rle_dec; lra).
  exists c. split; [unfold deep in Cd; lra|]. intros eta W b lookup Heta Hb Lookup Knots Light.
  destruct (Monomials eta Heta) as (powers & (Powers & WideP & DeepP & LightP) & NearP).
  destruct (Combination eta Heta) as (sums & (Sums & WideS & DeepS & LightS) & NearS).
  pose proof (log_accuracy eta Heta) as Log. exists (evaluation D powers lookup sums).
  assert (Deep : INR (depth (evaluation D powers lookup sums)) <= deep * (1 + ln (1 / eta))).
  { eapply Rle_trans; [eapply le_INR, depth_evaluation; eassumption|].
    rewrite !plus_INR. change (INR 2) with 2. unfold deep. lra. }
  split.
  - eapply evaluation_maps; eassumption.
  - nra.
  - (* The count. Only the lookup's layer of W units is wider than m. *)
    eapply Rle_trans;
      [apply le_INR, (dense_evaluation D k r d W) with (w := w) (m := m); trivial; lia|].
    pose proof (pos_INR W). pose proof (pos_INR m).
    apply Rle_trans with (many * (INR W + (1 + ln (1 / eta)))); [|nra].
    unfold many. rewrite (Rmult_comm _ (INR W + _)), <- Rmult_assoc, mult_INR.
    apply Rmult_le_compat_r; [apply pos_INR|]. rewrite plus_INR, mult_INR, !S_INR, plus_INR.
    change (INR 0) with 0. assert (0 <= deep) by (unfold deep; lra). nra.
  - (* The weights. *)
    eapply block_le_weaken;
      [apply (evaluation_le D k r d W) with (b := c1 * b) (c := c2); trivial|].
    + nra.
    + apply (block_le_weaken _ _ _ LightP). nra.
    + apply (block_le_weaken _ _ _ Light). nra.
    + unfold heavy in Ch. nra.
  - (* The value: approximate products of the coefficients and approximate monomials. *)
    intros x h p Hh Same Hp.
    rewrite (eval_evaluation D k r d W), (eval_ext _ _ _ _ _ Powers Same) by easy.
    eapply products_of_monomials; [trivial .. | | | now apply NearS].
    + intros i _. unfold skip. fold k. now rewrite <- Nat.add_assoc, append_right.
    + intros i Hi. rewrite append_left by easy. now apply NearP.
Qed.
