(** The first block of Proposition 1's network. Lemma 6 rounds each entry of X down, to the corner
    G of its cell (step 1). Then X - G goes to Lemma 8, and G plus the positions to Lemma 14. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Blocks Stacking DenseCount Joining Parallel.
From Lemmaformer Require Import Staircase Flattening.
Import ListNotations.
Open Scope R_scope.

(** The staircase has no last step. For D = 1 it is the shallow one, which has no K × K matrix. *)
Definition staircase_for (D K : nat) (delta : R) : block :=
  if (D =? 1)%nat then shallow_staircase (K - 1) K delta else deep_staircase (K - 1) K delta.

(** The a rows of a token, and below them the staircase f of its first k rows. *)
Fixpoint rounding (a : nat) (f : block) (k : nat) : block :=
  match k with
  | O => deepen (depth f) (linear (identity_map a))
  | S i => fork (rounding a f i) (prepend (select a 1 (fun _ => i)) f)
  end.

(** (X, codes, position, G) |-> (X - G, codes, G + position). *)
Definition mixing (d n : nat) : affine :=
  let a := (d + n + 1)%nat in
  Affine (a + d) (d + n + d)
    (fun i l => if (i <? d)%nat then eye i l - eye (a + i)%nat l
                else if (i <? d + n)%nat then eye i l
                else eye (S i) l + eye (d + n)%nat l) zeros.

Definition locator (d n K : nat) (delta : R) (naming : block) : block :=
  compose (rounding (d + n + 1) (staircase_for (d * n) K delta) d)
          (prepend (mixing d n) (beside (spread d n) naming)).

(** * Rounding *)

Lemma merge_one_input_le a i A c : 0 <= c -> inputs A = 1%nat -> affine_le A c ->
  affine_le (merge (select a 1 (fun _ => i)) A) c.
Proof.
  intros Hc One [HW Hb]. split; intros o; cbn [merge select inputs outputs weight bias].
  - intros l Ho _. unfold product. rewrite One in *. simpl. rewrite Rplus_0_l, <- (Rmult_1_r c).
    apply Rabs_mult_le; auto using eye_le.
  - intros Ho. unfold run_affine, times. rewrite Sum_zero, Rplus_0_l; auto using Rmult_0_r.
Qed.

Section Rounding.
  Variables (a : nat) (f : block).
  Hypotheses (Hf : maps 1 1 f) (Deep : (2 <= depth f)%nat).

  Let step_maps i : maps a 1 (prepend (select a 1 (fun _ => i)) f) :=
    prepend_maps (select _ _ _) _ _ Hf.

  Lemma depth_rounding k : depth (rounding a f k) = depth f.
  Proof.
    induction k; cbn [rounding]; [|now rewrite depth_fork; rewrite ?depth_prepend].
    rewrite depth_deepen. apply Nat.max_l, le_n_S, Nat.le_0_l.
  Qed.

  Let level k : depth (rounding a f k) = depth (prepend (select a 1 (fun _ => k)) f).
  Proof. now rewrite depth_rounding, depth_prepend. Qed.

  Lemma rounding_maps k : maps a (a + k) (rounding a f k).
  Proof.
    induction k; cbn [rounding]; [rewrite Nat.add_0_r; now apply deepen_maps|].
    rewrite <- Nat.add_1_r, Nat.add_assoc. now apply fork_maps.
  Qed.

  Lemma eval_rounding k x : (k <= a)%nat ->
    same_below (a + k) (eval (rounding a f k) x) (append a x (fun i => eval f (fun _ => x i) O)).
  Proof.
    induction k as [|k IH]; intros Hk i Hi; cbn [rounding].
    - rewrite (eval_deepen _ a a), append_left by (easy || lia). apply run_identity_map. lia.
    - rewrite (eval_fork a (a + k) 1) by auto using rounding_maps.
      destruct (Nat.eq_dec i (a + k)) as [->|]; [|rewrite append_left by lia; apply IH; lia].
      rewrite append_right. unfold append. index_cases. rewrite Nat.sub_diag, eval_prepend.
      refine (f_equal (fun y => y O) (eval_ext _ _ _ _ _ Hf _)). intros l _. now apply run_select.
  Qed.

  Lemma width_rounding k : (width (rounding a f k) <= 2 * a + k * width f)%nat.
  Proof.
    induction k; cbn [rounding]; [rewrite (width_deepen _ a a) by easy; cbn; lia|].
    rewrite width_fork, width_prepend by easy. lia.
  Qed.

  Lemma rounding_le k c : 1 <= c -> block_le f c -> block_le (rounding a f k) c.
  Proof.
    intros Hc Light.
    induction k; cbn [rounding]; [now apply deepen_le, block_le_linear, identity_map_le|].
    apply (fork_le a (a + k) 1); auto using rounding_maps. apply prepend_le; [|easy].
    apply merge_one_input_le; [lra | apply (maps_inputs _ _ _ Hf) | now apply block_le_first].
  Qed.

  (** The steep weights are not in the last map, which is the one that meets the next block. *)
  Lemma rounding_final_le k : affine_le (final f) 1 -> affine_le (final (rounding a f k)) 1.
  Proof.
    intros Final. induction k as [|k IH]; cbn [rounding].
    - apply block_le_final, deepen_le, block_le_linear, identity_map_le; lra.
    - pose proof (depth_rounding k) as E. revert IH E. generalize (rounding a f k).
      destruct f as [[|A l] F]; [now apply Nat.nle_succ_diag_l in Deep|].
      intros [[|A' l'] F'] IH E; [easy | now apply beside_map_le].
  Qed.
End Rounding.

(** * The staircase *)

Section Staircase.
  Variables (D K : nat) (delta : R).
  Let f := staircase_for D K delta.

  Lemma staircase_shape : maps 1 1 f /\ (width f <= 2 * K)%nat /\ affine_le (final f) 1 /\
    depth f = if (D =? 1)%nat then 2%nat else 3%nat.
  Proof.
    unfold f, staircase_for. destruct (D =? 1)%nat.
    all: rewrite ?width_shallow_staircase, ?width_deep_staircase; repeat split; try lia.
    all: red; simpl; intros; unfold zeros; try destruct (Nat.even _); apply Rabs_le; lra.
  Qed.

  Hypothesis HK : (1 <= K)%nat.

  Lemma eval_staircase x : eval f x O = stairs (K - 1) K delta (x O).
  Proof.
    unfold f, staircase_for.
    destruct (D =? 1)%nat; auto using eval_deep_staircase, eval_shallow_staircase.
  Qed.

  Lemma staircase_le : 0 < delta <= 1 -> block_le f (1 / delta).
  Proof.
    intros Hdelta. unfold f, staircase_for.
    destruct (D =? 1)%nat; [apply shallow_staircase_le | apply deep_staircase_le]; trivial; lia.
  Qed.
End Staircase.

(** * The whole block *)

Lemma run_mixing d n x i : (i < d + n + d)%nat -> run_affine (mixing d n) x i =
  if (i <? d)%nat then x i - x (d + n + 1 + i)%nat
  else if (i <? d + n)%nat then x i else x (S i) + x (d + n)%nat.
Proof.
  intros Hi. unfold run_affine, times. cbn [mixing inputs weight bias]. rewrite Rplus_0_r.
  index_cases.
  - now rewrite (Sum_ext _ _ _ (fun l _ => Rmult_minus_distr_r _ _ _)), Sum_minus, !Sum_eye by lia.
  - apply Sum_eye. lia.
  - now rewrite (Sum_ext _ _ _ (fun l _ => Rmult_plus_distr_r _ _ (x l))), Sum_plus, !Sum_eye
      by lia.
Qed.

Lemma mixing_le d n : affine_le (mixing d n) 1.
Proof.
  split; intros i; cbn [mixing inputs outputs weight bias]; intros; apply Rabs_le.
  all: unfold eye, zeros; index_cases; lra.
Qed.

(** The embedding: X, the position codes of Lemma 8, and the positions 3, 6, ..., 3n. *)
Definition with_positions (d n : nat) (X : mat) : mat :=
  fun i j => if (i <? d + n)%nat then above_codes d X i j else 3 * (INR j + 1).

Definition corner_of (K : nat) (delta : R) (X : mat) : mat :=
  fun i j => stairs (K - 1) K delta (X i j).
Definition offset (K : nat) (delta : R) (X : mat) : mat :=
  fun i j => X i j - corner_of K delta X i j.
Definition positioned (G : mat) : mat := fun i j => G i j + 3 * (INR j + 1).

Section Locator.
  Variables (d n K : nat) (delta : R) (naming : block).
  Hypotheses (Hd : (1 <= d)%nat) (Hn : (1 <= n)%nat) (HK : (1 <= K)%nat).
  Hypotheses (Naming : maps d 5 naming) (One : widths naming = [1%nat]).
  Let D := (d * n)%nat.
  Let a := (d + n + 1)%nat.
  Let f := staircase_for D K delta.
  Let both := beside (spread d n) naming.
  Let B := locator d n K delta naming.

  Let f_maps : maps 1 1 f. Proof. apply staircase_shape. Qed.
  Let f_depth : depth f = if (D =? 1)%nat then 2%nat else 3%nat.
  Proof. apply staircase_shape. Qed.
  Let f_deep : (2 <= depth f)%nat.
  Proof. rewrite f_depth. destruct (D =? 1)%nat; auto. Qed.
  Let level : depth (spread d n) = depth naming.
  Proof. now rewrite (depth_widths naming), One. Qed.
  Let spread_maps : maps (d + n) (D + D) (spread d n). Proof. easy. Qed.
  Let both_maps : maps (d + n + d) (D + D + 5) both :=
    beside_maps _ _ _ _ _ _ level spread_maps Naming.
  Let rest_maps : maps (a + d) (D + D + 5) (prepend (mixing d n) both) :=
    prepend_maps (mixing d n) _ _ both_maps.

  Lemma locator_maps : maps a (D + D + 5) B.
  Proof. eapply compose_maps; [now apply rounding_maps | exact rest_maps]. Qed.

  Lemma run_locator Y X : (forall i j, (i < a)%nat -> Y i j = with_positions d n X i j) ->
    stacked (D + D) 5 (run_block B Y) (run_block (spread d n) (above_codes d (offset K delta X)))
                      (run_block naming (positioned (corner_of K delta X))).
  Proof.
    intros HY. set (Z i j := run_affine (mixing d n) (eval (rounding a f d) (column Y j)) i).
    assert (Run : forall i j, run_block B Y i j = run_block both Z i j).
    { intros i j. rewrite !run_block_eval. unfold B, locator.
      now rewrite eval_compose, eval_prepend. }
    unfold stacked. setoid_rewrite Run.
    apply (run_beside _ _ _ _ _ _ _ _ _ spread_maps Naming level).
    split; intros i j Hi; unfold Z; rewrite run_mixing by lia; index_cases.
    all: rewrite !(eval_rounding a f f_maps f_deep d) by (unfold a; lia).
    all: unfold append, a; index_cases; unfold f; rewrite ?eval_staircase by easy.
    all: unfold column; rewrite !HY by (unfold a; lia).
    all: unfold with_positions, above_codes, positioned, offset, corner_of; index_cases; trivial.
    all: repeat (lia || f_equal).
  Qed.

  Lemma widths_locator : widths B = widths (rounding a f d) ++ [D + 1]%nat.
  Proof.
    unfold B, locator. rewrite <- compose_linear, !widths_compose, widths_beside, One. easy.
  Qed.

  (** No layer of the block, nor its input or output, has more than this times K neurons. *)
  Definition locator_width : nat := (2 * a + 2 * d + (D + D + 5))%nat.

  Lemma locator_size : (depth B <= 4)%nat /\ (width B <= locator_width * K)%nat.
  Proof.
    split.
    - rewrite depth_widths, widths_locator, app_length, Nat.add_1_r, <- depth_widths.
      rewrite depth_rounding, f_depth by easy. destruct (D =? 1)%nat; auto.
    - change (width B) with (list_max (widths B)). rewrite widths_locator, list_max_app.
      assert (list_max (widths (rounding a f d)) <= 2 * a + d * width f)%nat
        by now apply width_rounding.
      assert (width f <= 2 * K)%nat by apply staircase_shape.
      unfold locator_width. apply Nat.max_lub; [|cbn [list_max fold_right]]; nia.
  Qed.

  Lemma locator_count :
    (length (block_weights B) <= 12 * (locator_width * locator_width) * K ^ D)%nat.
  Proof.
    destruct locator_size as [Deep Wide]. set (w := locator_width) in *.
    assert (Room : (a <= w /\ D + D + 5 <= w)%nat) by (unfold w, locator_width; lia).
    destruct (Nat.eqb_spec D 1) as [E|E].
    - rewrite (length_le_dense _ _ _ locator_maps).
      pose proof (depth_rounding a f d) as Two. rewrite f_depth, depth_widths in Two.
      change (width B) with (list_max (widths B)) in Wide. rewrite widths_locator, E in *.
      destruct (widths (rounding a f d)) as [|u [|]]; try easy.
      cbn [app dense list_max fold_right Nat.pow] in *. apply Nat.max_lub_l in Wide. nia.
    - rewrite (length_block_weights _ _ _ (w * K) locator_maps) by nia.
      assert (Square : (K ^ 2 <= K ^ D)%nat) by (apply Nat.pow_le_mono_r; unfold D in *; nia).
      transitivity (4 * (w * K * S (w * K)))%nat; [now apply Nat.mul_le_mono_r|].
      transitivity (12 * (w * w) * K ^ 2)%nat; [|now apply Nat.mul_le_mono_l].
      assert (Some : (1 <= w * K)%nat) by nia. clear - Some. cbn [Nat.pow]. nia.
  Qed.

  (** The factor by which the two joints may enlarge a weight of Lemma 14. *)
  Definition locator_gain : R := (INR (a + d) + 1) * (INR (d + n + d) + 1).

  Lemma locator_gain_large : 1 <= locator_gain.
  Proof. generalize (pos_INR (a + d)), (pos_INR (d + n + d)). unfold locator_gain. clear. nra. Qed.

  Lemma locator_le b : 0 < delta <= 1 -> 1 <= b -> block_le naming b ->
    block_le B (Rmax (locator_gain * b) (1 / delta)).
  Proof.
    intros Hdelta Hb Light. set (b' := (INR (d + n + d) + 1) * (1 * b)).
    pose proof (pos_INR (a + d)).
    assert (0 <= b') by (pose proof (pos_INR (d + n + d)); unfold b'; nra).
    assert (Gain : locator_gain * b = INR (a + d) * (b' * 1) + b')
      by (unfold locator_gain, b'; ring).
    assert (Rest : block_le (prepend (mixing d n) both) b').
    { apply (compose_le_product (a + d) (d + n + d) (D + D + 5) (linear (mixing d n)));
        try easy; try lra.
      - apply block_le_linear, mixing_le.
      - apply beside_le; auto using spread_le. }
    apply compose_le.
    - eapply block_le_weaken; [|apply Rmax_r].
      apply rounding_le; trivial; [|now apply staircase_le].
      assert (1 / delta * delta = 1) by (field; lra). nra.
    - apply (block_le_weaken _ _ _ Rest). eapply Rle_trans; [|apply Rmax_l]. nra.
    - eapply affine_le_weaken; [|apply Rmax_l]. rewrite Gain, <- (maps_inputs _ _ _ rest_maps).
      apply merge_le; [| easy | | now apply block_le_first].
      + rewrite (maps_inputs _ _ _ rest_maps). now apply rounding_maps.
      + apply (rounding_final_le a f); trivial. apply staircase_shape.
  Qed.
End Locator.
