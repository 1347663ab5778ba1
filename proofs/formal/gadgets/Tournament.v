(** Products of many factors. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Blocks Stacking Tables Sawtooth.
From Lemmaformer Require Export Lemma13.
Import ListNotations.
Open Scope R_scope.

(** * Finite products *)

Lemma Product_of_ext n a b : same_below n a b -> Product_of n a = Product_of n b.
Proof. unfold same_below. induction n; simpl; intros H; [easy|]. rewrite IHn, H; auto. Qed.

Lemma Product_of_pairs n a :
  Product_of (n * 2) a = Product_of n (fun t => a (t * 2)%nat * a (S (t * 2))).
Proof. induction n; simpl; [|rewrite IHn]; ring. Qed.

Lemma Product_of_padded d N x : (d <= N)%nat ->
  Product_of N (append d x (fun _ => 1)) = Product_of d x.
Proof.
  induction 1 as [|N H IH]; [apply Product_of_ext; intros i; apply append_left|].
  simpl. rewrite IH. unfold append. index_cases. ring.
Qed.

(** * The shape of a tournament *)

Section Tournament.
  Variable m : nat.

  Let pair_maps (t : nat) : maps 2 1 (folded_product m 2) := proj1 (folded_product_size m 2).
  Let pair_depth (t : nat) : depth (folded_product m 2) = S (S m).
  Proof. apply folded_product_size. Qed.

  Lemma tournament_shape r : let f := tournament r m in
    maps (2 ^ S r) 1 f /\ (depth f = 1 + S r * S m /\ width f <= 6 * 2 ^ r)%nat.
  Proof.
    destruct (folded_product_size m 2) as (Hmaps & Hdepth & Hwidth).
    induction r as [|r (IHmaps & IHdepth & IHwidth)]; cbn [tournament]; [simpl; intuition lia|].
    unfold round_of. split; [|split].
    - eapply compose_maps; [|apply IHmaps]. rewrite (Nat.pow_succ_r' 2 (S r)), Nat.mul_comm.
      rewrite <- (Nat.mul_1_r (2 ^ S r)) at 2. now apply (beside_all_maps 2 1 (S (S m))).
    - rewrite depth_compose, (depth_beside_all _ _ pair_depth), IHdepth. lia.
    - pose proof (width_beside_all _ _ pair_depth (2 ^ S r) 6 (fun _ _ => Hwidth)).
      rewrite width_compose. rewrite Nat.pow_succ_r' in *. lia.
  Qed.

  Lemma eval_round p x t : (t < p)%nat ->
    eval (round_of p m) x t = eval (folded_product m 2) (skip (t * 2) x) O.
  Proof.
    intros Ht. rewrite <- (eval_beside_all 2 1 _ _ pair_maps pair_depth p x t O) by lia.
    unfold round_of. f_equal. lia.
  Qed.

  (** * How errors grow *)

  Variable eta : R.
  Hypothesis accurate : 2 ^ 2 / 4 ^ S m <= eta.

  Lemma one_product_error E a b z : E <= 1 -> 0 <= a <= 1 -> 0 <= b <= 1 ->
    Rabs (z O - a) <= E -> Rabs (z 1%nat - b) <= E ->
    Rabs (eval (folded_product m 2) z O - a * b) <= 3 * E + eta.
  Proof.
    intros HE Ha Hb Hza Hzb.
    assert (Rabs (z O) <= 2 /\ Rabs (z 1%nat) <= 2 /\ Rabs a <= 1) as (H0 & H1 & Ha1).
    { rewrite !Rabs_le_iff in *. lra. }
    pose proof (folded_product_error m 2 z ltac:(lra) H0 H1) as Own.
    pose proof (Rabs_mult_le _ _ _ _ Hza H1) as First.
    pose proof (Rabs_mult_le _ _ _ _ Ha1 Hzb) as Second. rewrite Rabs_le_iff in *. lra.
  Qed.

  (** What the error E of the inputs has become after k rounds. *)
  Fixpoint grown (k : nat) (E : R) : R := match k with O => E | S j => grown j (3 * E + eta) end.

  Lemma grown_formula k E : grown k E = 3 ^ k * E + (3 ^ k - 1) * eta / 2.
  Proof. revert E. induction k; intros E; simpl; [|rewrite IHk]; field. Qed.

  Lemma grown_ge k E : 0 <= E -> E <= grown k E.
  Proof.
    intros HE. rewrite grown_formula. pose proof (pow_R1_Rle 3 k ltac:(lra)).
    assert (0 < 2 ^ 2 / 4 ^ S m) by (apply Rdiv_lt_0_compat; apply pow_lt; lra). nra.
  Qed.

  Lemma tournament_error r E x z : grown (S r) E <= 1 -> in_unit_cube (2 ^ S r) x ->
    vec_le (2 ^ S r) (fun i => z i - x i) E ->
    Rabs (eval (tournament r m) z O - Product_of (2 ^ S r) x) <= grown (S r) E.
  Proof.
    revert E x z. induction r as [|r IH]; intros E x z Hend Hx Hz.
    all: assert (HE : E <= 1)
      by (eapply Rle_trans; [apply grown_ge | apply Hend];
          eapply Rle_trans; [apply Rabs_pos | apply (Hz O), Nat.neq_0_lt_0, Nat.pow_nonzero; easy]).
    - simpl. rewrite Rmult_1_l.
      apply one_product_error; trivial; (apply Hx || apply Hz); simpl; lia.
    - rewrite (Nat.pow_succ_r' 2 (S r)), Nat.mul_comm in *. cbn [tournament].
      rewrite eval_compose, Product_of_pairs. apply (IH (3 * E + eta)); [easy | |]; intros t Ht.
      + pose proof (Hx (t * 2)%nat ltac:(lia)). pose proof (Hx (S (t * 2)) ltac:(lia)). nra.
      + rewrite eval_round by easy.
        apply one_product_error; unfold skip; rewrite ?Nat.add_0_r, ?Nat.add_1_r.
        all: first [easy | apply Hx | apply Hz]; lia.
  Qed.
End Tournament.

(** * Merging makes no weight above 4 *)

(** A sends inputs of size 4 to outputs of size 2. *)
Definition damps (A : affine) : Prop :=
  forall x, vec_le (inputs A) x 4 -> vec_le (outputs A) (run_affine A x) 2.

Lemma merge_damped_le A A' : outputs A = inputs A' -> affine_le A 4 -> damps A' ->
  affine_le (merge A A') 4.
Proof.
  intros E [HW Hb] H. rewrite E in *. split; cbn [merge inputs outputs weight bias].
  - intros i j Hi Hj.
    pose proof (H (column (weight A) j) (fun l Hl => HW l j Hl Hj) i Hi) as Column.
    assert (Origin : Rabs (run_affine A' zeros i) <= 2).
    { apply H; [|easy]. intros l _. apply Rabs_le. unfold zeros. lra. }
    unfold run_affine, times in *. rewrite Sum_zero in Origin by (intros; apply Rmult_0_r).
    unfold product, column in *. rewrite Rabs_le_iff in *. lra.
  - intros i Hi. specialize (H _ Hb i Hi). lra.
Qed.

Lemma prepend_damped_le A b B :
  maps (outputs A) b B -> affine_le A 4 -> block_le B 4 -> damps (first_map B) ->
  block_le (prepend A B) 4.
Proof. intros E%maps_inputs HA HB H. auto using prepend_le, merge_damped_le. Qed.

Lemma four_signs_damps : damps (four_signs 2).
Proof.
  intros x Hx. pose proof (Hx 0%nat ltac:(simpl; lia)). pose proof (Hx 1%nat ltac:(simpl; lia)).
  each_entry; run_network; rewrite Rabs_le_iff in *; lra.
Qed.

Lemma beside_map_damps A A' : damps A -> damps A' -> damps (beside_map A A').
Proof.
  intros H H' x Hx i Hi. rewrite run_beside_map. unfold append. simpl in Hx, Hi.
  index_cases; [apply H | apply H']; try lia; intros l Hl; apply Hx; lia.
Qed.

Lemma round_begins_damped p m : exists A B, round_of p m = layer A B /\ damps A.
Proof.
  unfold round_of. induction p as [|p (A & B & E & HA)]; cbn [beside_all].
  - rewrite (proj1 (proj2 (folded_product_size m 2))). exists (identity_map 0), (nothing (S m)).
    split; [unfold nothing; simpl; now rewrite Nat.sub_0_r | easy].
  - rewrite E. unfold folded_product. rewrite beside_layer.
    eauto using beside_map_damps, four_signs_damps.
Qed.

Lemma tournament_damps r m : damps (first_map (tournament r m)).
Proof.
  destruct r as [|r]; [apply four_signs_damps|]. cbn [tournament].
  now destruct (round_begins_damped (2 ^ S r) m) as (A & B & -> & HA).
Qed.

Lemma tournament_le r m : block_le (tournament r m) 4.
Proof.
  assert (Pair : block_le (folded_product m 2) 4).
  { eapply block_le_weaken; [apply folded_product_le|]; lra. }
  destruct (folded_product_size m 2) as (Hmaps & Hdepth & _).
  induction r as [|r IH]; [easy|].
  assert (Round : block_le (round_of (2 ^ S r) m) 4) by now apply (beside_all_le (S (S m))).
  apply compose_le, merge_damped_le; fold tournament; auto using block_le_final, tournament_damps.
  rewrite (maps_inputs _ _ _ (proj1 (tournament_shape m r))).
  rewrite <- (Nat.mul_1_r (2 ^ S r)) at 2. now apply (beside_all_maps 2 1 (S (S m))).
Qed.

(** * Padding *)

Lemma run_pad_with_ones d N x i : run_affine (pad_with_ones d N) x i = append d x (fun _ => 1) i.
Proof.
  unfold run_affine, times, append. simpl. index_cases; [rewrite Sum_eye by easy; ring|].
  rewrite Sum_zero; [ring|]. intros. unfold eye. index_cases. ring.
Qed.

Lemma rounds_for d : (2 <= d)%nat -> exists r, Nat.log2_up d = S r /\ (d <= 2 ^ S r)%nat.
Proof.
  intros Hd. pose proof (Nat.log2_up_pos d Hd). pose proof (Nat.log2_up_spec d Hd).
  destruct (Nat.log2_up d) as [|r]; [lia | now exists r].
Qed.

Lemma many_factors_damps d m : (2 <= d)%nat -> damps (first_map (many_factors d m)).
Proof.
  intros (r & E & _)%rounds_for. unfold many_factors. rewrite E, first_map_prepend.
  intros x Hx. rewrite run_merge. apply tournament_damps. intros i _.
  rewrite run_pad_with_ones. unfold append. index_cases; [now apply Hx | apply Rabs_le; lra].
Qed.

(** * The depth *)

Lemma depth_of_rounds r m eps : 0 < eps <= 1 ->
  let ratio := (3 ^ S r - 1) / (2 * eps) in least_folds 2 (2 * eps / (3 ^ S r - 1)) m ->
  INR m <= 1 + Rlog 4 ratio /\ (eps <= 1 / 2 -> 1 / 2 <= Rlog 4 ratio).
Proof.
  intros Heps ratio Hm. assert (3 <= 3 ^ S r) by (pose proof (pow_R1_Rle 3 r); simpl; lra).
  assert (ratio * (2 * eps) = 3 ^ S r - 1) by (unfold ratio; field; lra).
  assert (1 <= ratio) by nra. pose proof ln_lt_2. pose proof ln_4. split.
  - apply least_folds_le in Hm; [|apply Rdiv_lt_0_compat; lra].
    replace (2 ^ 2 / _) with (4 * ratio) in Hm by (unfold ratio; field; lra).
    rewrite Rmax_right in Hm by (apply (le_Rlog 4 0); lra).
    unfold Rlog in *. rewrite ln_mult, Rdiv_plus_distr in Hm by lra.
    replace (ln 4 / ln 4) with 1 in Hm by (field; lra). easy.
  - intros Hsmall. pose proof (le_Rlog 2 1 ratio ltac:(lra) ltac:(nra)) as Hlog. simpl in Hlog.
    replace (Rlog 4 ratio) with (Rlog 2 ratio / 2); [lra|]. unfold Rlog. rewrite ln_4. field. lra.
Qed.

Theorem many_factors_multiply : lemma_13.
Proof.
  intros d eps Hd Heps. unfold many_factors. destruct (rounds_for d Hd) as (r & -> & Hr). cbv zeta.
  assert (3 <= 3 ^ S r) by (pose proof (pow_R1_Rle 3 r); simpl; lra).
  set (eta := 2 * eps / (3 ^ S r - 1)).
  destruct (least_folds_exist 2 eta) as [m Hm]; [apply Rdiv_lt_0_compat; lra|].
  exists m. unfold tournament_size. replace (S r - 1)%nat with r by lia.
  destruct (tournament_shape m r) as (Hmaps & Hdepth & Hwidth).
  split; [easy|]. split; [|split; [split|]].
  - assert (End : grown eta (S r) 0 = eps) by (rewrite grown_formula; unfold eta; field; lra).
    intros x Hx. rewrite eval_prepend, <- (Product_of_padded d _ x Hr), <- End.
    apply tournament_error; [apply Hm | lra | |]; intros i _.
    + unfold append. index_cases; [auto | lra].
    + rewrite run_pad_with_ones. apply Rabs_le. lra.
  - now apply (prepend_maps (pad_with_ones _ _)).
  - rewrite width_prepend, depth_prepend, Hdepth, plus_INR, mult_INR, (S_INR m).
    destruct (depth_of_rounds r m eps Heps Hm) as [Hfolds Hsmall].
    pose proof (pos_INR (S r)). change (INR 1) with 1.
    split; [lia|]. split; [nra|]. intros ?%Hsmall. nra.
  - apply (prepend_damped_le _ 1); auto using tournament_le, tournament_damps.
    split; intros i; simpl; intros; apply Rabs_le; unfold eye; index_cases; lra.
Qed.
