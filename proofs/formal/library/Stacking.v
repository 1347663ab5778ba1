(** Feedforward blocks side by side, and a block made deeper.

    The constructions have the very weights of [lemmaformer.network.parallel] and [deepen]. *)

From Coq Require Import Reals List Lra Lia FunctionalExtensionality.
From Lemmaformer Require Import Model Sums Blocks.
From Lemmaformer Require Export Beside.
Import ListNotations.
Open Scope R_scope.

(** * Two affine maps, their outputs stacked *)

(** Both maps read the same input. *)
Definition fork_map (A A' : affine) : affine :=
  Affine (inputs A) (outputs A + outputs A')
    (on_top (outputs A) (weight A) (weight A')) (append (outputs A) (bias A) (bias A')).

Lemma run_fork_map A A' x : inputs A = inputs A' ->
  run_affine (fork_map A A') x = append (outputs A) (run_affine A x) (run_affine A' x).
Proof.
  intros E. extensionality i. unfold run_affine, times. simpl. unfold on_top, append.
  rewrite E. now index_cases.
Qed.

Lemma run_beside_map A A' x : run_affine (beside_map A A') x =
  append (outputs A) (run_affine A x) (run_affine A' (skip (inputs A) x)).
Proof.
  extensionality i. unfold run_affine, times. simpl. unfold on_top, append at 3 4.
  index_cases; rewrite Sum_append, Sum_zeros; ring.
Qed.

Lemma fork_map_le A A' c : inputs A = inputs A' ->
  affine_le A c -> affine_le A' c -> affine_le (fork_map A A') c.
Proof.
  intros E [HW Hb] [HW' Hb']. split; intros i; simpl; intros; unfold on_top, append; index_cases.
  all: first [apply HW | apply HW' | apply Hb | apply Hb']; lia.
Qed.

Lemma beside_map_le A A' c : affine_le A c -> affine_le A' c -> affine_le (beside_map A A') c.
Proof.
  intros [HW Hb] [HW' Hb'].
  assert (Hbias : vec_le (outputs A + outputs A') (append (outputs A) (bias A) (bias A')) c).
  { intros i Hi. unfold append. index_cases; [apply Hb | apply Hb']; lia. }
  split; [|easy]. intros i j Hi Hj. simpl in *.
  assert (Rabs 0 <= c) by (rewrite Rabs_R0; eapply Rle_trans; [apply Rabs_pos | apply Hbias, Hi]).
  unfold on_top, append. index_cases; trivial; [apply HW | apply HW']; lia.
Qed.

(** * Two blocks of one depth *)

(** Both blocks read the same input. *)
Definition fork (B B' : block) : block :=
  match hidden B, hidden B' with
  | A :: l, A' :: l' => layer (fork_map A A') (beside (Block l (final B)) (Block l' (final B')))
  | _, _ => linear (fork_map (final B) (final B'))
  end.

Definition add_lists (l l' : list nat) : list nat :=
  map (fun p => fst p + snd p)%nat (combine l l').

Lemma same_depth_induction (P : block -> block -> Prop) :
  (forall A A', P (linear A) (linear A')) ->
  (forall A A' B B', depth B = depth B' -> P B B' -> P (layer A B) (layer A' B')) ->
  forall B B', depth B = depth B' -> P B B'.
Proof.
  intros H0 HS B. induction B as [A|A B IH] using block_induction;
    intros B'; destruct B' as [A'|A' B' _] using block_induction; try easy.
  intros E%eq_add_S. auto.
Qed.

Lemma beside_layer A A' B B' :
  beside (layer A B) (layer A' B') = layer (beside_map A A') (beside B B').
Proof. reflexivity. Qed.

Lemma fork_layer A A' B B' : fork (layer A B) (layer A' B') = layer (fork_map A A') (beside B B').
Proof. now destruct B, B'. Qed.

Lemma depth_beside B B' : depth B = depth B' -> depth (beside B B') = depth B.
Proof. unfold depth. simpl. rewrite map_length, combine_length. lia. Qed.

Lemma width_beside B B' : depth B = depth B' -> (width (beside B B') <= width B + width B')%nat.
Proof.
  revert B B'. refine (same_depth_induction _ _ _); [easy|]. intros A A' B B' _ IH.
  rewrite beside_layer, !width_layer. simpl. lia.
Qed.

Lemma beside_maps a b a' b' B B' : depth B = depth B' ->
  maps a b B -> maps a' b' B' -> maps (a + a') (b + b') (beside B B').
Proof.
  intros E. revert B B' E a a'. refine (same_depth_induction _ _ _).
  - intros A A' a a' [<- <-]%maps_linear [<- <-]%maps_linear. easy.
  - intros A A' B B' _ IH a a' [<- H]%maps_layer [<- H']%maps_layer.
    rewrite beside_layer. apply maps_layer. split; [easy | now apply IH].
Qed.

Lemma eval_beside a b B B' x : depth B = depth B' -> maps a b B ->
  eval (beside B B') x = append b (eval B x) (eval B' (skip a x)).
Proof.
  intros E. revert B B' E a x. refine (same_depth_induction _ _ _).
  - intros A A' a x [<- <-]%maps_linear. apply run_beside_map.
  - intros A A' B B' _ IH a x [<- H]%maps_layer.
    rewrite beside_layer, !eval_layer, run_beside_map, relu_append, (IH _ _ H), skip_append.
    f_equal. apply (eval_ext _ _ _ _ _ H). intros i. apply append_left.
Qed.

Lemma beside_le B B' c : depth B = depth B' ->
  block_le B c -> block_le B' c -> block_le (beside B B') c.
Proof.
  revert B B'. refine (same_depth_induction _ _ _).
  - intros A A' H%block_le_linear H'%block_le_linear. now apply block_le_linear, beside_map_le.
  - intros A A' B B' _ IH [HA H]%block_le_layer [HA' H']%block_le_layer.
    rewrite beside_layer. apply block_le_layer. auto using beside_map_le.
Qed.

Lemma widths_beside B B' : widths (beside B B') = add_lists (widths B) (widths B').
Proof.
  unfold widths, add_lists. simpl. generalize (hidden B').
  induction (hidden B) as [|A l IH]; intros [|A' l']; simpl; now rewrite ?IH.
Qed.

Lemma widths_fork B B' : widths (fork B B') = add_lists (widths B) (widths B').
Proof. rewrite <- widths_beside. now destruct B as [[|A l] F], B' as [[|A' l'] F']. Qed.

Lemma depth_fork B B' : depth B = depth B' -> depth (fork B B') = depth B.
Proof.
  revert B B'. refine (same_depth_induction _ _ _); [easy|]. intros A A' B B' E _.
  now rewrite fork_layer, !depth_layer, depth_beside.
Qed.

Lemma width_fork B B' : depth B = depth B' -> (width (fork B B') <= width B + width B')%nat.
Proof.
  revert B B'. refine (same_depth_induction _ _ _); [easy|]. intros A A' B B' E%width_beside _.
  rewrite fork_layer, !width_layer. simpl. lia.
Qed.

Lemma fork_maps a b b' B B' : depth B = depth B' ->
  maps a b B -> maps a b' B' -> maps a (b + b') (fork B B').
Proof.
  revert B B'. refine (same_depth_induction _ _ _).
  - intros A A' [<- <-]%maps_linear [_ <-]%maps_linear. easy.
  - intros A A' B B' E _ [<- H]%maps_layer [_ H']%maps_layer.
    rewrite fork_layer. apply maps_layer. split; [easy | now apply beside_maps].
Qed.

Lemma eval_fork a b b' B B' x : depth B = depth B' -> maps a b B -> maps a b' B' ->
  eval (fork B B') x = append b (eval B x) (eval B' x).
Proof.
  revert B B'. refine (same_depth_induction _ _ _).
  - intros A A' [<- <-]%maps_linear [Ei _]%maps_linear. now apply run_fork_map.
  - intros A A' B B' E _ [<- H]%maps_layer [Ei _]%maps_layer.
    rewrite fork_layer, !eval_layer, run_fork_map, relu_append by easy.
    rewrite (eval_beside _ _ _ _ _ E H), skip_append.
    f_equal. apply (eval_ext _ _ _ _ _ H). intros i. apply append_left.
Qed.

Lemma fork_le a b b' B B' c : depth B = depth B' -> maps a b B -> maps a b' B' ->
  block_le B c -> block_le B' c -> block_le (fork B B') c.
Proof.
  revert B B'. refine (same_depth_induction _ _ _).
  - intros A A' [<- _]%maps_linear [Ei _]%maps_linear H%block_le_linear H'%block_le_linear.
    now apply block_le_linear, fork_map_le.
  - intros A A' B B' E _ [<- _]%maps_layer [Ei _]%maps_layer.
    intros [HA H]%block_le_layer [HA' H']%block_le_layer.
    rewrite fork_layer. apply block_le_layer. auto using fork_map_le, beside_le.
Qed.

(** * The same function at a greater depth, by y = relu(y) - relu(-y) *)

Definition negate (A : affine) : affine :=
  Affine (inputs A) (outputs A) (fun i j => - weight A i j) (fun i => - bias A i).

(** (u, v) |-> u - v, for u and v in R^m. *)
Definition difference (m : nat) : affine :=
  Affine (m + m) m (fun i => append m (eye i) (fun j => - eye i j)) zeros.

(** The map A, and then k + 1 hidden layers that carry its two signs. *)
Definition carried (k : nat) (A : affine) : block :=
  let m := outputs A in
  layer (fork_map A (negate A)) (Block (repeat (identity_map (m + m)) k) (difference m)).

(** B at the depth L, or B itself if it is that deep already. *)
Definition deepen (L : nat) (B : block) : block :=
  match (L - depth B)%nat with
  | O => B
  | S k => fold_right layer (carried k (final B)) (hidden B)
  end.

Lemma run_negate A x i : run_affine (negate A) x i = - run_affine A x i.
Proof.
  unfold run_affine, times. simpl.
  rewrite (Sum_ext _ _ (fun l => -1 * (weight A i l * x l))), Sum_scale; intros; ring.
Qed.

Lemma run_difference m x i : (i < m)%nat -> run_affine (difference m) x i = x i - x (m + i)%nat.
Proof.
  intros Hi. unfold run_affine, times. simpl. rewrite Sum_append.
  rewrite (Sum_ext _ (fun l => - _ * _) (fun l => eye i l * - skip m x l)) by (intros; ring).
  rewrite !Sum_eye by easy. unfold skip, zeros. ring.
Qed.

Lemma negate_le A c : affine_le A c -> affine_le (negate A) c.
Proof. intros [HW Hb]. split; intros i; simpl; intros; rewrite Rabs_Ropp; auto. Qed.

Lemma difference_le m c : 1 <= c -> affine_le (difference m) c.
Proof.
  intros Hc. split; intros i; simpl; intros.
  - unfold append. index_cases; rewrite ?Rabs_Ropp; (eapply Rle_trans; [apply eye_le | easy]).
  - unfold zeros. rewrite Rabs_R0. lra.
Qed.

Lemma run_identities m k x :
  same_below m (run_hidden (repeat (identity_map m) k) (relu x)) (relu x).
Proof.
  revert x. induction k; intros x i Hi; [easy|]. simpl. rewrite IHk by easy.
  unfold relu at 1. rewrite run_identity_map by easy. apply Rmax_left, Rmax_r.
Qed.

Lemma eval_carried k A x : same_below (outputs A) (eval (carried k A) x) (run_affine A x).
Proof.
  intros i Hi. unfold carried. rewrite eval_layer. unfold eval. cbn [hidden final].
  rewrite run_difference, !run_identities, run_fork_map by (trivial; lia). unfold relu.
  rewrite append_left, append_right, run_negate by easy. unfold Rmax. repeat destruct Rle_dec; lra.
Qed.

Lemma carried_maps k A : maps (inputs A) (outputs A) (carried k A).
Proof. apply maps_layer. repeat split. red. simpl. now induction k. Qed.

Lemma depth_carried k A : depth (carried k A) = S (S k).
Proof. unfold depth. simpl. now rewrite repeat_length. Qed.

Lemma width_carried k A : width (carried k A) = (2 * outputs A)%nat.
Proof. unfold width. induction k; simpl in *; lia. Qed.

Lemma carried_le k A c : 1 <= c -> affine_le A c -> block_le (carried k A) c.
Proof.
  intros Hc H. apply block_le_layer. split; [auto using fork_map_le, negate_le|].
  apply block_le_maps. induction k; constructor; simpl; auto using difference_le, identity_map_le.
Qed.

Lemma eval_deepen L a b B x : maps a b B -> same_below b (eval (deepen L B) x) (eval B x).
Proof.
  intros [_ <-]. unfold deepen. destruct (L - depth B)%nat as [|k]; [easy|].
  destruct B as [l F]. simpl. revert x. induction l; intros x; [apply eval_carried | apply IHl].
Qed.

Lemma deepen_maps L a b B : maps a b B -> maps a b (deepen L B).
Proof.
  unfold deepen. destruct (L - depth B)%nat as [|k]; [easy|].
  revert a. induction B as [A|A B IH] using block_induction; intros a.
  - intros [<- <-]%maps_linear. apply carried_maps.
  - intros [<- H%IH]%maps_layer. now apply (maps_layer _ _ A (fold_right _ _ _)).
Qed.

Lemma depth_deepen L B : depth (deepen L B) = Nat.max L (depth B).
Proof.
  unfold deepen. destruct (L - depth B)%nat as [|k] eqn:E; [lia|].
  replace (Nat.max L (depth B)) with (length (hidden B) + S (S k))%nat by (unfold depth in *; lia).
  clear E. induction (hidden B) as [|A l IH]; [apply depth_carried|].
  cbn [fold_right]. now rewrite depth_layer, IH.
Qed.

Lemma width_deepen L a b B : maps a b B -> (width (deepen L B) <= Nat.max (width B) (2 * b))%nat.
Proof.
  intros [_ <-]. unfold deepen. destruct (L - depth B)%nat as [|k]; [lia|].
  induction B as [A|A B IH] using block_induction; cbn [linear layer hidden final fold_right].
  - rewrite width_carried. lia.
  - rewrite !width_layer. lia.
Qed.

Lemma widths_deepen L B :
  widths (deepen L B) = widths B ++ repeat (2 * outputs (final B))%nat (L - depth B).
Proof.
  unfold deepen, widths. destruct (L - depth B)%nat as [|k]; [now rewrite app_nil_r|].
  induction (hidden B) as [|A l IH]; simpl in *; [|now rewrite IH].
  rewrite Nat.add_0_r. f_equal. induction k; simpl; congruence.
Qed.

Lemma deepen_le L B c : 1 <= c -> block_le B c -> block_le (deepen L B) c.
Proof.
  intros Hc. unfold deepen. destruct (L - depth B)%nat as [|k]; [easy|].
  induction B as [A|A B IH] using block_induction.
  - intros H%block_le_linear. now apply carried_le.
  - intros [HA H%IH]%block_le_layer. now apply (block_le_layer A (fold_right _ _ _)).
Qed.

(** * Many blocks of one shape *)

Section Many.
  Variables (a b L : nat) (F : nat -> block).
  Hypothesis F_maps : forall t, maps a b (F t).
  Hypothesis F_depth : forall t, depth (F t) = L.

  Lemma depth_beside_all k : depth (beside_all k F) = L.
  Proof.
    induction k; cbn [beside_all]; [|rewrite depth_beside; congruence].
    rewrite <- (F_depth O). unfold depth. simpl. rewrite repeat_length. lia.
  Qed.

  Let depths_agree k : depth (beside_all k F) = depth (F k).
  Proof. now rewrite depth_beside_all. Qed.

  Lemma beside_all_maps k : maps (k * a) (k * b) (beside_all k F).
  Proof.
    induction k; cbn [beside_all]; [|rewrite !Nat.mul_succ_l; auto using beside_maps].
    split; [|easy]. unfold nothing, block_fits. now induction (depth (F O) - 1)%nat.
  Qed.

  Lemma width_beside_all k w :
    (forall t, (t < k)%nat -> (width (F t) <= w)%nat) -> (width (beside_all k F) <= k * w)%nat.
  Proof.
    induction k; intros H; cbn [beside_all].
    - unfold nothing, width. now induction (depth (F O) - 1)%nat.
    - rewrite width_beside, Nat.mul_succ_l by easy. apply Nat.add_le_mono; auto.
  Qed.

  Lemma beside_all_le k c :
    (forall t, (t < k)%nat -> block_le (F t) c) -> block_le (beside_all k F) c.
  Proof.
    induction k; intros H; cbn [beside_all]; [|apply beside_le; auto].
    unfold nothing, block_le, block_weights. now induction (depth (F O) - 1)%nat.
  Qed.

  Lemma eval_beside_all k x t i : (t < k)%nat -> (i < b)%nat ->
    eval (beside_all k F) x (t * b + i)%nat = eval (F t) (skip (t * a) x) i.
  Proof.
    induction k; intros Ht Hi; [lia|]. cbn [beside_all].
    rewrite (eval_beside _ _ _ _ _ (depths_agree k) (beside_all_maps k)).
    destruct (Nat.eq_dec t k) as [->|Hne]; [apply append_right|].
    rewrite append_left by nia. apply IHk; lia.
  Qed.
End Many.
